// npm run bench [-- NAME…]: prints each figure beside its peer. docs/performance.md has the method.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, release, tmpdir } from 'node:os';
import path from 'node:path';
import { fail } from '../scripts/failure.js';
import { requireNamespaces } from '../scripts/namespaces.js';
import { NETWORK } from '../scripts/setup/programs.js';
import { setUp } from '../scripts/setup/set-up.js';

const CASES = ['apply', 'scale', 'repair', 'idle', 'foreign', 'edit', 'settle'];

const asked = process.argv.slice(2);
if (asked.some((name) => !CASES.includes(name))) fail(`Usage: npm run bench [-- ${CASES.join(' ')}]`);
await setUp(NETWORK);
requireNamespaces([]);

const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true })).on('SIGINT', () => process.exit(130));
console.log(`${cpus().length} × ${cpus()[0].model}, Linux ${release()}, Node ${process.versions.node}\n`);

for (const name of asked.length > 0 ? asked : CASES) {
  if (process.stderr.isTTY) process.stderr.write(`Measuring ${name}…\r`);
  const { measure } = await import(`./cases/${name}.js`);
  for (const { work, ours, peer, ratio, target, met } of await measure(scratch)) {
    const verdict = target === undefined ? '' : `  target ${target}: ${met ? 'met' : 'MISSED'}`;
    console.log(`${work}\n    ${ours}  |  ${peer}  |  ${ratio.toFixed(2)}×${verdict}`);
    if (met === false) process.exitCode = 1;
  }
}
