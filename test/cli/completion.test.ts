import { mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import packageJson from '../../package.json' with { type: 'json' };
import { kubernetesProgram } from '../../scripts/setup/kubernetes.js';
import { BINARY, bareHost } from '../lab/host.ts';

/** A host that has the binary under each of its names, as npm links them. */
async function installed() {
  const host = await bareHost();
  const bin = path.join(host.dir, 'bin');
  mkdirSync(bin);
  for (const name of Object.keys(packageJson.bin)) symlinkSync(BINARY, path.join(bin, name));
  const PATH = [bin, path.dirname(process.execPath), process.env.PATH].join(':');
  return { host, env: { PATH, HOME: host.dir, KUBECONFIG: undefined, TERM: 'dumb', INPUTRC: '/dev/null' } };
}

test('in bash, Tab completes commands, subcommands, flags, choices, files and folders', async () => {
  const { host, env } = await installed();
  host.write('my edge.yaml', '');
  host.write('kept/file', '');
  host.write('kept.txt', '');
  const completions = {
    'fairlead imp\t': 'fairlead import',
    'fairlead help val\t': 'fairlead help validate',
    'fairlead watch\t': 'fairlead watch',
    'fairlead crds rel\t--on\t': 'fairlead crds release --only',
    'fairlead plan -f my\t-o j\t': 'fairlead plan -f my\\ edge.yaml -o json',
    'fairlead import --output=y\t': 'fairlead import --output=yaml',
    'fairlead import --state-dir kep\t': 'fairlead import --state-dir kept/',
    'fairlead import --node-name my\t': 'fairlead import --node-name my',
    'kubectl-fairlead completion z\t': 'kubectl-fairlead completion zsh',
  };
  // Ctrl-T writes the line down and clears it, so that none is run.
  host.write(
    'rc',
    `source <(fairlead completion bash); bind -x '"\\C-t": echo "$READLINE_LINE" >>lines; READLINE_LINE='`,
  );
  const input = `${Object.keys(completions).join('\x14')}\x14exit\n`;
  await host.run(['bash', '--noprofile', '--rcfile', 'rc', '-i'], { env, input });
  expect((await host.sh('cat lines')).trimEnd().split(/ *\n/)).toEqual(Object.values(completions));
});

test('kubectl runs it as a plugin and completes it, and the help has that name', async () => {
  const { host, env } = await installed();
  const kubectl = (...args: string[]) => host.run([kubernetesProgram('kubectl'), ...args], { env });
  const { stdout } = await kubectl('fairlead', 'import', '--help');
  expect(stdout).toMatch(/^Usage: kubectl fairlead import [^]*\n {2}kubectl fairlead import >host.yaml\n/);
  expect(stdout).toContain('/var/lib/fairlead');
  expect((await kubectl('__complete', 'fairlead', 'import', '-o', 'j')).stdout).toBe('json\n:4\n');
});
