// The quickstart's files and commands. They are on a tmpfs that only its own mount namespace has.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { BINARY, ROOT } from '../checkout.js';

const quote = (word) => `'${word.replaceAll("'", "'\\''")}'`;

export function enterWorkspace() {
  execFileSync('mount', ['-n', '-t', 'tmpfs', 'quickstart', '/run']);
  cpSync(path.join(ROOT, 'examples/quickstart'), '/run/quickstart', { recursive: true });
  process.chdir('/run/quickstart');

  mkdirSync('/run/bin');
  symlinkSync(process.execPath, '/run/bin/node');
  symlinkSync(BINARY, '/run/bin/fairlead');
  const commands = {
    client: 'nsenter --net=/run/netns/client',
    get: `node ${quote(path.join(import.meta.dirname, 'get.js'))}`,
  };
  for (const [name, command] of Object.entries(commands)) {
    writeFileSync(`/run/bin/${name}`, `#!/bin/sh\nexec ${command} "$@"\n`, { mode: 0o755 });
  }

  Object.assign(process.env, {
    PATH: `/run/bin:${process.env.PATH}`,
    FAIRLEAD_STATE_DIR: '/run/fairlead',
    LOG_LEVEL: 'info',
  });
}
