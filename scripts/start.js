// npm start: sets up, and then runs the quickstart in namespaces that end with it.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { BINARY } from './checkout.js';
import { fail } from './failure.js';
import { requireNamespaces, UNSHARE } from './namespaces.js';
import { BASH, NETWORK } from './setup/programs.js';
import { setUp } from './setup/set-up.js';

const args = process.argv.slice(2);
if (args.some((arg) => arg !== '--shell')) fail('Usage: npm start [-- --shell]');

await setUp(args.includes('--shell') ? [...NETWORK, BASH] : NETWORK);

// However this process ends, the kernel kills unshare, then the first process inside, and with that all the others.
const isolation = ['--mount', '--pid', '--fork', '--mount-proc', '--kill-child'];
requireNamespaces(isolation);
const quickstart = [process.execPath, path.join(import.meta.dirname, 'quickstart/main.js'), ...args];
const { status } = spawnSync('setpriv', ['--pdeathsig', 'KILL', ...UNSHARE, ...isolation, ...quickstart], {
  stdio: 'inherit',
  env: { ...process.env, FAIRLEAD_BINARY: BINARY },
});
process.exitCode = status ?? 1;
