/** The files are the whole desired state, so a slip that read as "nothing" would delete everything. */
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { BINARY, standardHost } from '../lab/host.ts';
import { need } from '../lab/process.ts';
import { apply, routesIn, routingTable, rule, ruleSet, via } from '../lab/routing.ts';

const table = routingTable('a', [via('10.0.0.0/8')]);
const rules = ruleSet('r', [rule(100, { fwMark: '0x1' })]);
const service = { apiVersion: 'v1', kind: 'Service', metadata: { name: 's' }, spec: { ports: [{ port: 80 }] } };

test.each([
  ['an empty pipe', {}, '-', /<stdin>: is empty/],
  ['an empty file', { 'in.yaml': '' }, 'in.yaml', /in.yaml: is empty/],
  ['a file of comments and empty documents', { 'in.yaml': '# soon\n---\n---\n' }, 'in.yaml', /is empty/],
  ['an empty mapping', { 'in.yaml': '{}' }, 'in.yaml', /neither a Kubernetes object/],
  ['a missing file', {}, 'nope.yaml', /nope.yaml: cannot be read: no such file/],
  ['an empty folder', {}, 'in', /in: has no .yaml/],
  ['an empty file among good ones', { 'in/a.yaml': '', 'in/r.yaml': rules }, 'in', /a.yaml: is empty/],
  [
    'an empty List',
    { 'in.yaml': { apiVersion: 'v1', kind: 'List', items: [] } },
    'in.yaml',
    /has nothing that Fairlead uses/,
  ],
  ['only other kinds', { 'in.yaml': { apiVersion: 'apps/v1', kind: 'Deployment' } }, 'in.yaml', /only Deployment/],
  ["only the router's kinds", { 'in.yaml': service }, 'in.yaml', /has no RoutingTable/],
  [
    'a misspelt kind',
    { 'in.yaml': [rules, { ...table, kind: 'RoutingTabel' }] },
    'in.yaml',
    /did you mean RoutingTable/,
  ],
  [
    'a misspelt API version',
    { 'in.yaml': [rules, { ...table, apiVersion: 'network.deckhouse.io/v1' }] },
    'in.yaml',
    /v1alpha1/,
  ],
  ['a misspelt ipruler key', { 'in.yaml': 'rules: []\nrotues: []' }, 'in.yaml', /did you mean routes/],
  ['an ipruler key with nothing after it', { 'in.yaml': 'routes:\n' }, 'in.yaml', /write routes: \[\]/],
])('%s is refused and deletes nothing', async (_, files, argument, message) => {
  const host = await standardHost();
  await apply(host, [table, rules]);
  mkdirSync(path.join(host.dir, 'in'));
  for (const [name, content] of Object.entries(files)) host.write(name, content);
  expect(await host.fairlead(`apply -f ${argument}`)).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
  expect(await routesIn(host)).toHaveLength(1);
});

const labelled = routingTable('a', [via('10.0.0.0/8')], {
  ipRoutingTableID: 100,
  nodeSelector: { role: 'edge', rack: '7' },
});

test('labels are remembered, so forgetting all or one of them deletes nothing', async () => {
  const host = await standardHost();
  await apply(host, labelled, '--node-label role=edge --node-label rack=7');
  for (const flags of ['', '--node-label role=edge'])
    expect((await apply(host, labelled, flags)).stdout).toBe('No changes.\n');
  expect(await routesIn(host)).toHaveLength(1);
});

test('a forgotten label deletes nothing even when the state folder is another', async () => {
  const host = await standardHost();
  await apply(host, labelled, '--node-label role=edge,rack=7');
  expect((await apply(host, labelled, '--state-dir other', 2)).stderr).toMatch(
    /--node-label role=edge,rack=7 to keep it/,
  );
  expect(await routesIn(host)).toHaveLength(1);
  await apply(host, labelled, '--state-dir other --node-label role-');
  expect(await routesIn(host)).toEqual([]);
});

test.each([
  ['apply -f empty.yaml', 'n', 1],
  ['apply -f empty.yaml', '', 1],
  ['apply -f empty.yaml', 'y', 0],
  ['apply -f - <empty.yaml', 'n', 1],
  ['apply -f - <empty.yaml', 'yes', 0],
  ['cleanup', 'no', 1],
])('on a terminal, %s shows its deletions, and the answer "%s" leaves %i routes', async (command, answer, left) => {
  need('script', 'bsdutils');
  const host = await standardHost();
  await apply(host, table);
  host.write('empty.yaml', 'routes: []');
  const terminal = host.start(['script', '-qec', `'${process.execPath}' '${BINARY}' ${command}`, '/dev/null']);
  await terminal.printed(/- route 10.0.0.0\/8[^]*\[y\/N\]/);
  terminal.child.stdin!.write(`${answer}\n`);
  expect((await terminal.done).status).toBe(left);
  expect(await routesIn(host)).toHaveLength(left);
});
