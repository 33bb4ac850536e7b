// A router template of 1,000 lines over 3,000 routes, beside Go's text/template.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { build } from 'esbuild';
import { ROOT } from '../../scripts/checkout.js';
import { buildGo, installGo } from '../../scripts/setup/go.js';
import { alternate, median, ms } from '../figures.js';
import { assemble } from '../template/assemble.js';

const ROUTES = 3000;
const LINES = 1000;
const RENDERS = 4;
const ENV = { ROUTER_THREADS: '4', ROUTER_SYSLOG_ADDRESS: '/dev/log', ROUTER_TCP_BALANCE_SCHEME: 'source' };

const sourceOf = (name) => path.join(ROOT, 'bench/template', name);
const run = (program, ...args) => execFileSync(program, args, { env: ENV, encoding: 'utf8', maxBuffer: 2 ** 28 });

export async function measure(scratch) {
  const [template, state, peer] = ['router.tmpl', 'state.json', 'render-go'].map((name) => path.join(scratch, name));
  installGo();
  buildGo(sourceOf('render.go'), peer);
  const bundle = { bundle: true, platform: 'node', outdir: scratch, outExtension: { '.js': '.cjs' } };
  await build({ ...bundle, entryPoints: ['state.ts', 'render.ts'].map(sourceOf) });

  const text = assemble('router');
  const lines = text.split('\n').filter(Boolean).length;
  assert(lines >= LINES, `The template has only ${lines} lines`);
  writeFileSync(template, text);
  writeFileSync(state, run(process.execPath, path.join(scratch, 'state.cjs'), ROUTES));

  let expected;
  function timesOf(...command) {
    const { times, files } = JSON.parse(run(...command, template, state, RENDERS));
    expected ??= files;
    assert.deepEqual(files, expected);
    assert.equal(files['conf/haproxy.config'].match(/^backend be_/gm).length, ROUTES);
    return times;
  }
  const rounds = await alternate(7, {
    go: () => timesOf(peer),
    ours: () => timesOf(process.execPath, path.join(scratch, 'render.cjs')),
  });
  const row = (work, pick) => {
    const [ours, go] = [rounds.ours, rounds.go].map((each) => median(each.flatMap(pick)));
    return { work, ours: ms(ours), peer: `Go ${ms(go)}`, ratio: go / ours, target: '1× as fast', met: ours <= go };
  };
  return [
    row(`First render of 3,000 routes by a template of ${lines.toLocaleString('en')} lines`, (times) => times[0]),
    row('Later renders', (times) => times.slice(1)),
  ];
}
