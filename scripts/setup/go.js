// Go, whose text/template is the witness for ours.
import { execFileSync } from 'node:child_process';
import { toolset } from './conda.js';

const { pathOf, install } = toolset({
  name: 'go',
  packages: { go: 'go-nocgo>=1.24' },
  installedBy: 'npm run test:long',
});

export const installGo = install;

/** Compiles a program of one file, which uses only the standard library. */
export function buildGo(source, program) {
  const env = { ...process.env, CGO_ENABLED: '0', GOTOOLCHAIN: 'local', GOPROXY: 'off' };
  execFileSync(pathOf('go'), ['build', '-o', program, source], { env, stdio: ['ignore', 2, 2] });
}
