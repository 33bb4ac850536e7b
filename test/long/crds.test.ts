import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ipRuleSetSchema } from '../../src/api/ip-rule-set.ts';
import { routingTableSchema } from '../../src/api/routing-table.ts';
import { uplinkSchema } from '../../src/api/uplink.ts';
import { checkForAnyHost } from '../../src/node/resolve/host.ts';
import { atOnce } from '../../src/reconcile/steps.ts';
import { startCluster, type Cluster } from '../lab/cluster.ts';
import { bareHost } from '../lab/host.ts';
import { uplink } from '../lab/routing.ts';

interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  spec: object;
}

function manifest(kind: string, spec: object, metadata = {}): Manifest {
  const apiVersion = `${kind.startsWith('SDN') ? 'internal.' : ''}network.deckhouse.io/v1alpha1`;
  return { apiVersion, kind, metadata: { name: 'dmz', ...metadata }, spec };
}

const table = (routes: object[], more = {}) => manifest('RoutingTable', { nodeSelector: {}, routes, ...more });
const ruleSet = (rules: object[]) => manifest('IPRuleSet', { nodeSelector: {}, rules });
const rule = (selectors: object, lookup: object = { ipRoutingTableID: 100 }) => ({
  priority: 0,
  selectors,
  actions: { lookup },
});
const v4 = (fields: object) => ({ destination: '10.0.0.0/8', ...fields });
const v6 = (fields: object) => ({ destination: '2001:db8::/32', ...fields });
const route = (fields: object) => table([fields]);
const selecting = (selectors: object) => ruleSet([rule(selectors)]);
const prefixes = (length: number) => Array.from({ length }, (_, i) => `10.${i >> 8}.${i & 255}.0/24`);
const hops = (length: number) => Array.from({ length }, (_, i) => ({ gateway: `192.0.2.${i + 1}` }));
const dmz = (fields: object) => uplink('dmz', { interface: 'eth1', gateways: ['10.0.0.1'], ...fields });
const ROUTE = v4({ gateway: '192.0.2.1' });

const collection = ({ apiVersion, kind }: Manifest) => `/apis/${apiVersion}/${kind.toLowerCase()}s`;

async function install(cluster: Cluster, command = 'crds') {
  const { stdout } = await cluster.hub.fairlead(command);
  const applied = await cluster.kubectl('apply -f -', stdout);
  expect(applied).toMatchObject({ status: 0, stderr: '' });
  expect(await cluster.kubectl('wait --for=condition=Established crd --all')).toMatchObject({ status: 0 });
  return applied.stdout;
}

async function clusterWithCrds() {
  const cluster = await startCluster();
  await install(cluster);
  return cluster;
}

/** Why the server refuses an object, or `accepted`. */
async function verdict(cluster: Cluster, object: Manifest, query = '?dryRun=All&fieldValidation=Strict') {
  const { status, body } = await cluster.request('POST', collection(object) + query, object);
  expect([201, 400, 422], body.message).toContain(status);
  return status === 201 ? 'accepted' : body.message;
}

function patch(cluster: Cluster, object: Manifest, change: object, subresource = '') {
  const url = `${collection(object)}/${object.metadata.name}${subresource}`;
  return cluster.request('PATCH', url, change, 'application/merge-patch+json');
}

function passesValidate(object: Manifest) {
  if (object.kind === 'Uplink') return uplinkSchema.safeParse(object).success;
  if (object.kind === 'IPRuleSet') return ipRuleSetSchema.safeParse(object).success;
  const { data } = routingTableSchema.safeParse(object);
  const options = { mark: 218, tables: new Map([['dmz', 100]]), allowMainTableSync: false };
  return data !== undefined && atOnce(checkForAnyHost([data], options)).errors.length === 0;
}

const GOOD = [
  dmz({ vlan: { id: 4094 }, gateways: ['fe80::1', '10.0.0.1'], addresses: { a: ['10.0.0.5/8', '2001:DB8::5/128'] } }),
  dmz({ addresses: Object.fromEntries(prefixes(1000).map((each, n) => [`n${n}`, [each.replace('0/24', '9/8')]])) }),
  table([ROUTE], { ipRoutingTableID: 4294967295 }),
  route(v4({ dev: 'fifteen-letters', metric: 4294967295, mtu: 68, source: '192.0.2.9' })),
  route(v6({ gateway: 'fe80::1', dev: 'eth0', onLink: true, mtu: 1280 })),
  route(v4({ gateway: '169.254.1.1' })),
  route({ destination: '::ffff:0.0.0.0/96', type: 'unreachable' }),
  route(v4({ nextHops: hops(128) })),
  route(v6({ nextHops: [{ dev: 'eth0' }] })),
  table([ROUTE, ROUTE, v4({ nextHops: hops(1) }), v4({ gateway: '192.0.2.2', metric: 5 })]),
  table([v6({ gateway: '2001:db8::a' }), v6({ gateway: '2001:DB8:0::A', type: 'unicast' })]),
  table(Array(64).fill(v6({ gateway: '2001:db8::a', dev: 'eth0', source: '2001:db8::b', mtu: 1400, onLink: true }))),
  selecting({ not: true, from: ['10.0.0.0/8'], to: ['0.0.0.0/0'] }),
  selecting({ from: ['::/0'], tos: '0xb8' }),
  selecting({ uidRange: { start: 0 }, dportRange: { start: 0, end: 65535 }, fwMark: '0x80000000/0xff' }),
  selecting({ from: prefixes(200), to: prefixes(50) }),
  ruleSet([rule({ iif: 'lo' }, { routingTableName: 'dmz' })]),
];

const BAD: [Manifest, string][] = [
  [dmz({ gateways: [] }), 'at least 1 items'],
  [dmz({ gateways: ['10.0.0.1', '10.0.0.2'] }), 'one gateway of each family'],
  [dmz({ gateways: ['10.0.0.1/8'] }), 'gateways[0]'],
  [dmz({ vlan: { id: 4095 } }), 'less than or equal to 4094'],
  [dmz({ interface: 'eth 1' }), 'spec.interface'],
  [dmz({ addresses: { a: ['10.0.0.5'] } }), "its subnet's length"],
  [dmz({ ipRoutingTableID: 254 }), "kernel's own tables"],
  [table([]), 'at least 1 items'],
  [table([ROUTE], { nodeSelector: undefined }), 'spec.nodeSelector: Required'],
  [table([ROUTE], { ipRoutingTableID: 0 }), 'greater than or equal to 1'],
  [route(v4({ via: '192.0.2.1' })), 'unknown field'],
  [route({ destination: '10.0.0.1/8', dev: 'eth0' }), 'no host bits'],
  [route({ destination: '::ffff:0:0/95', dev: 'eth0' }), 'no host bits'],
  [route({ destination: '10.0.0.1', dev: 'eth0' }), 'must be a prefix'],
  [route(v4({})), 'needs a gateway, a dev or both'],
  [route(v4({ gateway: '192.0.2.01' })), 'routes[0].gateway'],
  [route(v4({ gateway: '2001:db8::1' })), 'same family'],
  [route(v4({ dev: 'eth0', source: '2001:db8::1' })), 'same family'],
  [route(v6({ gateway: 'FE80::1' })), 'needs a dev too'],
  [route(v4({ gateway: '0.0.0.0' })), 'needs a dev too'],
  [route(v4({ gateway: '192.0.2.1', onLink: true })), 'needs both a gateway and a dev'],
  [route(v4({ type: 'blackhole', dev: 'eth0' })), 'only a unicast route'],
  [route(v4({ type: 'local' })), 'Unsupported value'],
  [route(v6({ dev: 'eth0', mtu: 1279 })), 'at least 1280'],
  [route(v4({ dev: 'é'.repeat(8) })), '15 bytes'],
  [route(v4({ dev: 'eth 0' })), 'routes[0].dev'],
  [route(v4({ dev: '..' })), 'routes[0].dev'],
  [route(v4({ dev: 'eth0', nextHops: hops(2) })), 'cannot stand beside nextHops'],
  [route(v4({ nextHops: hops(129) })), 'at most 128'],
  [route(v4({ nextHops: [...hops(7), ...hops(1)] })), 'nextHops[7] repeats'],
  [route(v4({ nextHops: [{ gateway: '::1' }] })), 'same family'],
  [route(v4({ nextHops: [...hops(127), { gateway: '::1' }] })), 'anyOf'],
  [route(v4({ nextHops: [...hops(127), { gateway: '0.0.0.0' }] })), 'nextHops[127]'],
  [route(v4({ nextHops: [...hops(127), { weight: 2 }] })), 'needs a gateway, a dev or both'],
  [route(v6({ nextHops: [{ dev: 'eth0' }, { dev: 'eth1' }] })), 'only over gateways'],
  [table([ROUTE, v4({ gateway: '192.0.2.2', metric: 0 })]), 'contradict'],
  [
    table([ROUTE, ...prefixes(62).map((destination) => ({ ...ROUTE, destination })), v4({ type: 'throw' })]),
    'contradict',
  ],
  [selecting({ not: true, from: [] }), 'at least one selector'],
  [selecting({ not: true, to: prefixes(2) }), 'several prefixes'],
  [selecting({ from: ['10.0.0.1/8'] }), 'no host bits'],
  [selecting({ from: ['10.0.0.1'] }), 'must be a prefix'],
  [selecting({ from: ['10.0.0.0/8', '::/0'], to: ['::/0'] }), 'an IPv4 prefix'],
  [selecting({ from: prefixes(101), to: prefixes(100) }), 'the limit is 10000'],
  [selecting({ tos: '0xb8' }), 'only the bits'],
  [selecting({ from: ['::/0'], tos: '0x03' }), 'only the bits'],
  [selecting({ fwMark: '42' }), 'fwMark'],
  [selecting({ oif: 'a/b' }), 'oif'],
  [selecting({ ipProto: 256 }), 'less than or equal to 255'],
  [selecting({ sportRange: { start: 2, end: 1 } }), 'below start'],
  [selecting({ dportRange: { start: 0 } }), 'the kernel takes 1 to 65534'],
  [selecting({ uidRange: { start: 4294967295 } }), 'the kernel takes 0 to 4294967294'],
  [ruleSet([rule({ iif: 'lo' }, {})]), 'exactly one'],
  [ruleSet([rule({ iif: 'lo' }, { ipRoutingTableID: 1, routingTableName: 'dmz' })]), 'exactly one'],
];

/** Mostly one of `usual`, so that many objects are valid and most others have a single fault. */
function mostly(usual: unknown[], ...rare: unknown[]) {
  return fc.oneof({ arbitrary: fc.constantFrom(...usual), weight: 10 }, fc.constantFrom(...rare));
}

/** A value that is there one time in `n`. */
function oneIn(n: number, arbitrary: fc.Arbitrary<unknown>) {
  return fc.oneof({ arbitrary: fc.constant(undefined), weight: n - 1 }, arbitrary);
}

const ADDRESSES = {
  4: ['192.0.2.1', '192.0.2.2', '169.254.0.1', '255.255.255.255', '0.0.0.0'],
  6: ['2001:db8::1', '2001:DB8::2', 'fe80::1', 'FEBF::1', 'fec0::1', 'fe8::1', '::', '::ffff:192.0.2.1'],
};
const PREFIXES = {
  4: ['0.0.0.0/0', '10.0.0.0/8', '10.1.2.3/32'],
  6: ['::/0', '2001:DB8::/32', '64:ff9b::10.0.0.0/104'],
};
const anyName = mostly(
  ['eth0', 'eth1', '...', 'é'.repeat(7)],
  '',
  '.',
  'a b',
  'a\u00a0',
  'a\ufeff',
  'a\u0085',
  'a\\',
  'é'.repeat(8),
  'x'.repeat(16),
);

function anyPrefix(family: 4 | 6) {
  return mostly(
    PREFIXES[family],
    ...PREFIXES[family === 4 ? 6 : 4],
    '10.0.0.1/8',
    '::1/64',
    '10.0.0.0',
    '10.0.0.0/33',
    '010.0.0.0/8',
    '',
  );
}

function anyRoute(family: 4 | 6) {
  const address = mostly(
    ADDRESSES[family],
    ADDRESSES[family === 4 ? 6 : 4][0],
    '1.2.3',
    '1.2.3.04',
    'fe80::1%eth0',
    '1::2::3',
    '::00001',
    '::1.2.3.04',
    '',
  );
  const hop = {
    gateway: fc.option(address, { nil: undefined }),
    dev: oneIn(2, anyName),
    onLink: oneIn(5, fc.boolean()),
  };
  const nextHops = fc.array(fc.record({ ...hop, weight: oneIn(3, mostly([1, 256], 0, 257)) }), { maxLength: 3 });
  const others = {
    destination: anyPrefix(family),
    type: oneIn(6, mostly(['unicast', 'blackhole', 'throw'], 'nat')),
    metric: oneIn(4, mostly([0, 4294967295], -1, 4294967296, 1.5)),
    source: oneIn(5, address),
    mtu: oneIn(5, mostly([68, 1279, 1280, 65520], 67, 65521)),
  };
  return fc.oneof(fc.record({ ...others, ...hop }), fc.record({ ...others, nextHops, dev: oneIn(20, anyName) }));
}

function anySelectors(family: 4 | 6) {
  const list = oneIn(2, fc.array(anyPrefix(family), { maxLength: 3 }));
  const range = (max: number) => {
    const bound = mostly([0, 1, max - 1, max], -1, max + 1);
    return oneIn(6, fc.record({ start: bound, end: oneIn(2, bound) }));
  };
  return fc.record({
    not: oneIn(3, fc.boolean()),
    from: list,
    to: list,
    tos: oneIn(3, mostly(['0x0', '0x4', '0X1C', '0x08', '0x20', '0xfc', '0x2', '0x11'], '16', '0x100')),
    fwMark: oneIn(6, mostly(['0x1', '0xffffffff/0xF'], '1', '0x1/')),
    iif: oneIn(6, anyName),
    oif: oneIn(6, anyName),
    ipProto: oneIn(6, mostly([0, 255], 256)),
    sportRange: range(65535),
    dportRange: range(65535),
    uidRange: range(4294967295),
  });
}

/** Tables whose routes are each valid, and may contradict each other. */
const rivals = fc.array(
  fc.record({
    destination: fc.constant('2001:db8::/32'),
    dev: mostly(['eth0'], 'eth1'),
    gateway: fc.constantFrom('2001:db8::a', '2001:DB8:0::A', '2001:db8::b', '::', undefined),
    source: oneIn(8, fc.constantFrom('::', '2001:db8::c')),
    metric: oneIn(3, fc.constantFrom(0, 7)),
    mtu: oneIn(10, fc.constant(1400)),
  }),
  { minLength: 2, maxLength: 3 },
);

test('the API server refuses what validate refuses, and says why', async () => {
  const cluster = await clusterWithCrds();
  for (const [object, reason] of [...GOOD.map((good) => [good, 'accepted'] as const), ...BAD]) {
    const spec = JSON.stringify(object.spec).slice(0, 300);
    expect.soft(await verdict(cluster, object), spec).toContain(reason);
    expect.soft(passesValidate(object), spec).toBe(reason === 'accepted');
  }

  const families = [4, 6] as const;
  for (const arbitrary of [
    fc.oneof(...families.map(anyRoute)).map(route),
    fc.oneof(...families.map(anySelectors)).map(selecting),
    rivals.map((routes) => table(routes)),
  ]) {
    const objects: Manifest[] = JSON.parse(JSON.stringify(fc.sample(arbitrary, { seed: 216, numRuns: 600 })));
    const valid = objects.filter(passesValidate);
    expect(Math.min(valid.length, objects.length - valid.length)).toBeGreaterThan(100);
    for (const object of objects) {
      const answer = await verdict(cluster, object);
      expect(answer === 'accepted', `${JSON.stringify(object.spec)}: ${answer}`).toBe(valid.includes(object));
    }
  }
});

test('a table of 10,000 routes and a set of 1,000 rules are stored, also as the objects of a node', async () => {
  const cluster = await clusterWithCrds();
  const routes = prefixes(10_000).map((destination) => ({ destination, gateway: '192.0.2.1', dev: 'eth0' }));
  const rules = prefixes(1000).map((from) => rule({ from: [from], to: prefixes(10), tos: '0x10' }));
  const nodeTable = manifest('SDNInternalNodeRoutingTable', { nodeName: 'a', ipRoutingTableID: 100, routes });
  const nodeRules = manifest('SDNInternalNodeIPRuleSet', { nodeName: 'a', rules });
  for (const object of [table(routes), ruleSet(rules), nodeTable, nodeRules]) {
    expect(await verdict(cluster, object, '')).toBe('accepted');
  }
  expect((await patch(cluster, nodeTable, { status: { appliedRoutes: routes } }, '/status')).status).toBe(200);
  expect((await patch(cluster, nodeRules, { status: { appliedRules: rules } }, '/status')).status).toBe(200);
  expect(await verdict(cluster, table([...routes, ROUTE]))).toContain('at most 10000');
});

test("a table's ID and an object's node cannot change, and not is the only default", async () => {
  const cluster = await clusterWithCrds();
  const rules = [rule({ iif: 'lo' })];
  const routes = table([ROUTE]);
  const nodeTable = manifest('SDNInternalNodeRoutingTable', { nodeName: 'a', ipRoutingTableID: 100, routes: [ROUTE] });
  const nodeRules = manifest('SDNInternalNodeIPRuleSet', { nodeName: 'a', rules });
  const stored = async (object: Manifest) => (await cluster.request('POST', collection(object), object)).body.spec;
  expect(await stored(routes)).toEqual(routes.spec);
  expect(await stored(nodeTable)).toEqual(nodeTable.spec);
  expect((await stored(nodeRules)).rules).toEqual([rule({ iif: 'lo', not: false })]);
  expect((await stored(ruleSet(rules))).rules).toEqual([rule({ iif: 'lo', not: false })]);

  for (const [object, spec, refusal] of [
    [routes, { ipRoutingTableID: 100 }, undefined],
    [routes, { routes: [v4({ dev: 'eth0' })] }, undefined],
    [routes, { ipRoutingTableID: 101 }, 'cannot be changed or removed'],
    [routes, { ipRoutingTableID: null }, 'cannot be changed or removed'],
    [nodeTable, { routes: [v4({ dev: 'eth0' })] }, undefined],
    [nodeTable, { ipRoutingTableID: 101 }, 'cannot be changed'],
    [nodeTable, { nodeName: 'b' }, 'cannot be changed'],
    [nodeRules, { nodeName: 'b' }, 'cannot be changed'],
    [nodeRules, { rules: [rule({ iif: 'lo' }, { routingTableName: 'dmz' })] }, 'ipRoutingTableID: Required'],
  ] as const) {
    const { body } = await patch(cluster, object, { spec });
    expect(body.message, JSON.stringify(spec)).toEqual(refusal && expect.stringContaining(refusal));
  }
});

test('kubectl shows the status in columns, and explains the fields', async () => {
  const cluster = await clusterWithCrds();
  const ready = {
    type: 'Ready',
    status: 'True',
    reason: 'ReconciliationSucceed',
    lastHeartbeatTime: '2025-01-01T00:00:00Z',
  };
  const rollout = {
    id: 'a',
    state: 'Halted',
    wave: 1,
    lastGood: { id: 'c', revision: 'b', nodeSelector: { role: 'edge' } },
  };
  const owned = {
    ownerReferences: [{ apiVersion: 'network.deckhouse.io/v1alpha1', kind: 'RoutingTable', name: 'owner', uid: '1' }],
  };
  const rules = [rule({ iif: 'lo', not: false })];
  for (const [object, fields, columns] of [
    [
      table([ROUTE]),
      { ipRoutingTableID: 4294967295, readyNodeRoutingTables: 2, affectedNodeRoutingTables: 3, rollout },
      /^NAME IPROUTINGTABLEID READY READYNODES DESIREDNODES ROLLOUT AGE dmz 4294967295 True 2 3 Halted \d+s $/,
    ],
    [
      ruleSet(rules),
      { readyNodeIPRuleSets: 2, affectedNodeIPRuleSets: 3, rollout },
      /^NAME READY READYNODES DESIREDNODES ROLLOUT AGE dmz True 2 3 Halted \d+s $/,
    ],
    [
      manifest('SDNInternalNodeRoutingTable', { nodeName: 'a', ipRoutingTableID: 100, routes: [ROUTE] }, owned),
      { appliedRoutes: [ROUTE], observedRollout: 'a/1' },
      /^NAME READY NODENAME ROUTINGTABLENAME ROUTINGTABLEID AGE dmz True a owner 100 \d+s $/,
    ],
    [
      manifest('SDNInternalNodeIPRuleSet', { nodeName: 'a', rules }, owned),
      { appliedRules: rules, observedRollout: 'a/1' },
      /^NAME READY NODENAME IPRULESETNAME AGE dmz True a owner \d+s $/,
    ],
  ] as const) {
    await cluster.request('POST', collection(object), object);
    const status = { observedGeneration: 1, conditions: [ready], ...fields };
    expect((await patch(cluster, object, { status }, '/status')).body.status).toEqual(status);
    expect((await patch(cluster, object, { status: { conditions: [ready, ready] } }, '/status')).status).toBe(422);
    expect((await cluster.kubectl(`get ${object.kind} -o wide`)).stdout.replace(/\s+/g, ' ')).toMatch(columns);
  }
  expect((await cluster.kubectl('get routingtables')).stdout).not.toContain('ROLLOUT');

  const explain = async (field: string) => (await cluster.kubectl(`explain ${field}`)).stdout.replace(/\s+/g, ' ');
  await expect.poll(() => explain('routingtable.spec.routes.nextHops.weight')).toContain("This path's share");
  await expect.poll(() => explain('sdninternalnodeipruleset.status.appliedRules.selectors')).toContain('Inverts');
  for (const field of ['routingtable', 'ipruleset.spec.rules.selectors', 'ipruleset.status.rollout']) {
    expect(await explain(field)).toMatch(/^(?!.*no description).*FIELDS/);
  }
});

test('every field of every kind has a description', async () => {
  const { items } = JSON.parse((await (await bareHost()).fairlead('crds -o json')).stdout);
  interface Schema {
    description?: string;
    properties?: Record<string, Schema>;
    items?: Schema;
  }
  const bare = (schema: Schema, path: string): string[] =>
    Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([name, field]) => [
      ...(field.description ? [] : [`${path}.${name}`]),
      ...bare(field, `${path}.${name}`),
    ]);
  expect(items.map(({ spec }) => spec.names.kind)).toEqual(expect.arrayContaining(['Route', 'Uplink', 'NodeUplink']));
  for (const { spec } of items) {
    expect(bare(spec.versions[0].schema.openAPIV3Schema, '')).toEqual(['.apiVersion', '.kind', '.metadata']);
  }
});

test('the CRDs apply over looser ones, and an object that they would refuse can still be reported on and mended', async () => {
  const cluster = await startCluster();
  const loose = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: 'routingtables.network.deckhouse.io', labels: { heritage: 'deckhouse' } },
    spec: {
      group: 'network.deckhouse.io',
      scope: 'Cluster',
      names: { kind: 'RoutingTable', plural: 'routingtables', singular: 'routingtable' },
      versions: [
        {
          name: 'v1alpha1',
          served: true,
          storage: true,
          schema: { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } },
        },
      ],
    },
  };
  await cluster.kubectl('apply -f -', JSON.stringify(loose));
  const old = route({ destination: '10.0.0.1/8', gateway: '192.0.2.1' });
  await expect.poll(() => verdict(cluster, old, '')).toBe('accepted');

  expect(await install(cluster, 'crds -o json')).toContain('routingtables.network.deckhouse.io configured');
  await expect.poll(() => verdict(cluster, old)).toContain('no host bits');
  expect((await patch(cluster, old, { metadata: { finalizers: ['example.com/hold'] } })).status).toBe(200);
  expect((await patch(cluster, old, { status: { observedGeneration: 1 } }, '/status')).status).toBe(200);
  expect((await patch(cluster, old, { spec: { routes: [ROUTE] } })).status).toBe(200);
  expect(await install(cluster)).not.toMatch(/configured|created/);
});
