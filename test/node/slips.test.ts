/** The files are the whole desired state, so a slip that read as "nothing" would delete everything. */
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { BINARY, standardHost } from '../lab/host.ts';
import { need } from '../lab/process.ts';
import { apply, routesIn, routingTable, rule, ruleSet, run, via } from '../lab/routing.ts';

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
    'an ipruler config that ends at a key',
    { 'in.yaml': 'rules: []\nroutes:\n' },
    'in.yaml',
    /2:1: the config ends at routes:/,
  ],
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
    /--node-label role=edge --node-label rack=7 to keep it/,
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

test.each([
  ['a label', { role: 'edge' }, '--node-label role=edge'],
  ['the name', { 'kubernetes.io/hostname': 'edge-1' }, '--node-name edge-1'],
])('with the state lost and the routes edited, forgetting %s deletes nothing', async (_, nodeSelector, flag) => {
  const host = await standardHost();
  await apply(host, routingTable('a', [via('10.0.0.0/8')], { nodeSelector }), flag);
  const edited = routingTable('a', [via('10.0.0.0/16')], { nodeSelector });
  expect((await apply(host, edited, '--state-dir other', 2)).stderr).toContain(`pass ${flag} to keep it`);
  expect(await routesIn(host, 10000)).toHaveLength(1);
});

test("a node with no labels can still prune beside other nodes' resources, and is told of a rule into their table", async () => {
  const host = await standardHost();
  const theirs = [
    routingTable('edge', [via('10.0.0.0/8')], { nodeSelector: { role: 'edge' } }),
    ruleSet('r', [rule(1, { iif: 'lo' }, 'edge')]),
  ];
  await apply(host, [table, ...theirs]);
  expect((await apply(host, theirs)).stderr).toMatch(/RoutingTable\/edge is skipped on this node/);
  expect(await routesIn(host)).toEqual([]);
});

test("run with only the router's files refuses to wipe what apply made, but follows its own files when their routing goes", async () => {
  const host = await standardHost();
  await apply(host, table);
  host.write('sites.yaml', service);
  expect((await host.fairlead('run -f sites.yaml')).status).toBe(2);
  await run(host, [table, service]);
  expect(await routesIn(host)).toHaveLength(1);
  host.write('host.yaml', service);
  await expect.poll(() => routesIn(host)).toEqual([]);
});
