// The first process in the quickstart's namespaces. When it exits, the kernel removes them and all that is in them.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { fail } from '../failure.js';
import { openShell } from './shell.js';
import { startShop } from './shop.js';
import { tour } from './tour.js';
import { enterWorkspace } from './workspace.js';

// Anywhere else, it would cover the machine's own /run and change its own network.
if (process.pid !== 1) fail('The quickstart needs namespaces of its own: run npm start.');

try {
  enterWorkspace();
  execFileSync('sh', [path.join(import.meta.dirname, 'network.sh')]);
  await startShop();
  const daemon = await tour();
  if (process.argv.includes('--shell')) await openShell();
  else {
    const status = await daemon.stop();
    if (status !== 0) throw new Error(`fairlead stopped with status ${status}`);
    console.log("\nThis machine's own network was not touched. To stay inside and play: npm start -- --shell");
  }
  process.exit(0);
} catch (error) {
  fail(`✗ ${error.message}`);
}
