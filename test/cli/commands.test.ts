import { existsSync, truncateSync } from 'node:fs';
import { expect, test } from 'vitest';
import { BINARY, bareHost, standardHost } from '../lab/host.ts';
import { allRoutes, apply, routingTable, rule, ruleSet, via } from '../lab/routing.ts';

test('plan reads like a diff, names the resource behind each line, and changes nothing', async () => {
  const host = await standardHost();
  await apply(host, [
    routingTable('old', [via('10.9.0.0/16')], { ipRoutingTableID: 9 }),
    routingTable('dmz', [via('0.0.0.0/0')]),
  ]);
  const before = await allRoutes(host);
  host.write('host.yaml', [
    routingTable('dmz', [via('0.0.0.0/0', '192.0.2.2')]),
    ruleSet('replies', [rule(100, { from: ['192.0.2.10/32'] }, 'dmz')]),
  ]);
  expect(await host.fairlead('plan -f host.yaml')).toEqual({
    status: 0,
    stderr: '',
    stdout: [
      '~ route 0.0.0.0/0 via 192.0.2.2 table 100           # RoutingTable/dmz, was via 192.0.2.1 dev eth0',
      '+ rule 100: from 192.0.2.10/32 lookup 100           # IPRuleSet/replies',
      '- route 10.9.0.0/16 via 192.0.2.1 dev eth0 table 9  # was in RoutingTable/old',
      'Plan: 1 to add, 1 to replace, 1 to delete.\n',
    ].join('\n'),
  });
  const json = await host.fairlead('plan -f host.yaml -o json --exit-code');
  expect(json.status).toBe(3);
  expect(JSON.parse(json.stdout).changes).toMatchObject([
    {
      action: 'replace',
      kind: 'route',
      resource: 'RoutingTable/dmz',
      gateway: '192.0.2.2',
      previous: { gateway: '192.0.2.1' },
    },
    { action: 'add', kind: 'rule', resource: 'IPRuleSet/replies', priority: 100, from: '192.0.2.10/32', table: 100 },
    { action: 'delete', kind: 'route', resource: 'RoutingTable/old', destination: '10.9.0.0/16' },
  ]);
  expect(await allRoutes(host)).toEqual(before);
});

test('a long plan is summarised without hiding a deletion, and writes no state', async () => {
  const host = await standardHost();
  await host.sh('ip route add blackhole 172.16.0.0/12 table 100 proto 218');
  host.write(
    'host.yaml',
    routingTable(
      'big',
      Array.from({ length: 2000 }, (_, i) => via(`10.${i >> 8}.${i & 255}.0/24`)),
    ),
  );
  const { stdout } = await host.fairlead('plan -f host.yaml');
  expect(stdout).toMatch(/and 1,997 more routes in table 100 +# RoutingTable\/big\n- route 172.16.0.0\/12/);
  expect(stdout.split('\n').length).toBeLessThan(10);
  expect((await host.fairlead('plan -f host.yaml --full')).stdout.split('\n')).toHaveLength(2003);
  expect(existsSync(host.stateDir)).toBe(false);
});

test('-f takes files, folders, standard input and pipes together, and a file named twice once', async () => {
  const host = await bareHost();
  host.write('in/a.yaml', routingTable('a', [via('10.1.0.0/16')]));
  host.write('in/b.json', {
    apiVersion: 'v1',
    kind: 'List',
    items: [routingTable('b', [via('10.2.0.0/16')]), { apiVersion: 'v1', kind: 'Pod' }],
  });
  for (const ignored of ['in/README.md', 'in/.#a.yaml', 'in/old/a.yaml']) host.write(ignored, ': not yaml [');
  const command = `'${process.execPath}' '${BINARY}' validate -f in -f in/a.yaml -f - -f <(echo 'rules: []')`;
  expect(await host.run(['bash', '-c', command], { input: 'routes: []' })).toEqual({
    status: 0,
    stdout: 'Valid: 4 resources; skipped Pod.\n',
    stderr: '',
  });
});

test('validate gives the errors of all files and of all stages at once, as text or JSON', async () => {
  const host = await bareHost();
  host.write(
    'a.yaml',
    'routes:\n  - {to: 10.0.0.0/8, via: "2001:db8::1"}\n---\nrules: [\n---\nvlans:\n  - {name: v, link: eth0, id: 5000}\n',
  );
  host.write('b.yaml', 'routes:\n  - {to: default, via: 192.0.2.1}\n  - {to: 0.0.0.0/0, via: 192.0.2.2}\n');
  const { status, stderr } = await host.fairlead('validate -f a.yaml -f b.yaml');
  expect(status).toBe(2);
  expect(stderr.trimEnd().split('\n')).toEqual([
    'a.yaml:2:27: via 2001:db8::1 is IPv6, but destination 10.0.0.0/8 is IPv4',
    expect.stringMatching(/^a.yaml:5:1: not valid YAML/),
    'a.yaml:7:31: id must be a whole number from 0 to 4094, not "5000"',
    expect.stringMatching(
      /^b.yaml:3:10: route 0.0.0.0\/0 via 192.0.2.2 table main contradicts the one via 192.0.2.1 in b.yaml/,
    ),
  ]);
  const json = JSON.parse((await host.fairlead('validate -f a.yaml -o json')).stdout);
  expect(json).toMatchObject({ valid: false, errors: [{ file: 'a.yaml', line: 2, column: 27 }, {}, {}] });
});

test('a file past the size limit, an endless pipe and text that is not UTF-8 are refused by name', async () => {
  const host = await bareHost();
  truncateSync(host.write('big.yaml', ''), 64 * 1024 * 1024 + 1);
  await host.sh(`printf '\\377\\376r\\0' >wide.yaml`);
  const { status, stderr } = await host.fairlead('validate -f big.yaml -f /dev/zero -f wide.yaml');
  expect(status).toBe(2);
  expect(stderr).toMatch(
    /big.yaml: is larger than the limit of 64 MiB.*\n\/dev\/zero: is larger.*\nwide.yaml: is not UTF-8/,
  );
});

test.each([
  '',
  'aply',
  'plan',
  'plan -f x --owner-id 186',
  'plan -f x --node-label role',
  'run -f x --http-port 0',
  'plan -f x -o xml',
])('the usage "fairlead %s" exits with 2', async (args) => {
  const { status, stderr } = await (
    await bareHost()
  ).run([process.execPath, BINARY, ...args.split(' ').filter(Boolean)]);
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringMatching(/--help/) });
});

test('the help of every command has examples', async () => {
  const host = await bareHost();
  const { stdout } = await host.fairlead('--help');
  const commands = [
    ...stdout
      .split('Commands:')[1]
      .split('Examples:')[0]
      .matchAll(/^ {2}(?!help)([a-z]+) /gm),
  ].map(([, name]) => name);
  expect(commands).toEqual(expect.arrayContaining(['run', 'plan', 'apply', 'validate', 'cleanup']));
  for (const command of commands) {
    expect(await host.fairlead(`${command} --help`)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(new RegExp(`Examples:\\n.*fairlead ${command}`)),
    });
  }
});
