// npm run bench [-- NAME…]: prints each figure beside its peer. docs/performance.md has the method.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, release, tmpdir } from 'node:os';
import path from 'node:path';
import { ROOT } from '../scripts/checkout.js';
import { fail } from '../scripts/failure.js';
import { requireNamespaces } from '../scripts/namespaces.js';
import { NETWORK } from '../scripts/setup/programs.js';
import { setUp } from '../scripts/setup/set-up.js';
import { drawChart } from './chart.js';

const CASES = [
  'apply',
  'scale',
  'repair',
  'idle',
  'foreign',
  'edit',
  'settle',
  'live',
  'throughput',
  'churn',
  'template',
  'platform',
];
const CHART = 'docs/router-speed.svg';

const asked = process.argv.slice(2);
if (asked.some((name) => !CASES.includes(name))) fail(`Usage: npm run bench [-- ${CASES.join(' ')}]`);
await setUp(NETWORK);
requireNamespaces([]);

const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-bench-'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true })).on('SIGINT', () => process.exit(130));
console.log(`${cpus().length} × ${cpus()[0].model}, Linux ${release()}, Node ${process.versions.node}\n`);

const charts = {};
for (const name of asked.length > 0 ? asked : CASES) {
  if (process.stderr.isTTY) process.stderr.write(`Measuring ${name}…\r`);
  const { measure } = await import(`./cases/${name}.js`);
  for (const { work, ours, peer, ratio, target, met, chart } of await measure(scratch)) {
    const figures = [ours, peer, ratio && `${ratio.toFixed(2)}×`].filter(Boolean).join('  |  ');
    const verdict = target === undefined ? '' : `  target ${target}: ${met ? 'met' : 'MISSED'}`;
    console.log(`${work}\n    ${figures}${verdict}`);
    if (met === false) process.exitCode = 1;
    Object.assign(charts, chart);
  }
}
if (charts.latency && charts.throughput) {
  writeFileSync(path.join(ROOT, CHART), drawChart(charts));
  console.log(`\nThe chart is in ${CHART}.`);
}
