import fc from 'fast-check';
import { expect, test } from 'vitest';
import { admitAll, type Cluster } from './admission.ts';
import { desiredDeployment } from './deployment.ts';
import { POD_LABEL } from './names.ts';
import { acceptedIn, readShard, strategyOf, type Shard } from './shard.ts';

const WORKER = 'node-role.kubernetes.io/worker';
const ZONES = ['a', 'b', 'c'];
const checks = {
  variables: () => [],
  certificate: () => undefined,
  authority: () => undefined,
  errorPage: () => undefined,
};

const meta = (name: string, more = {}) => ({ name, uid: name, resourceVersion: '1', ...more });
const node = (name: string, labels = {}, spec = {}) => ({
  metadata: meta(name, { labels: { 'kubernetes.io/os': 'linux', zone: name, ...labels } }),
  spec,
});
const inZones = (...values: string[]) => ({
  nodePlacement: { nodeSelector: { matchExpressions: [{ key: 'zone', operator: 'In', values }] } },
});
const onPorts = (hostNetwork: object) => ({ endpointPublishingStrategy: { type: 'HostNetwork', hostNetwork } });

/** They are as old as their names are early. */
function controller(name: string, spec = {}, uplink?: string) {
  const annotations = uplink ? { 'fairlead.io/uplink': uplink } : {};
  return { metadata: meta(name, { annotations }), spec: { domain: `${name}.example.com`, ...spec } };
}

function pod(shard: string, nodeName: string) {
  const status = { conditions: [{ type: 'Ready', status: 'True' as const }] };
  return {
    metadata: meta(`${shard}-${nodeName}`, { labels: { [POD_LABEL]: shard } }),
    spec: { nodeName, hostNetwork: true, containers: [] },
    status,
  };
}

function uplink(name: string, address = name) {
  const conditions = [{ type: 'Ready', status: 'True' as const }];
  return {
    metadata: meta(name),
    spec: { nodeSelector: {} },
    status: { conditions, nodes: [{ name: 'a', ready: true, addresses: [address] }] },
  };
}

const inForce =
  (...controllers) =>
  (name: string) =>
    controllers.map((each) => readShard(each, '').shard).find((each) => each?.name === name);

function admit(controllers, more: Partial<Cluster> = {}) {
  const none = () => undefined;
  const cluster = {
    controllers,
    defaultDomain: '',
    checks,
    nodes: ZONES.map((name) => node(name)),
    pods: [],
    uplink: (name) => (name ? uplink(name) : undefined),
  };
  return Object.fromEntries(
    admitAll({
      ...cluster,
      secret: none,
      configMap: none,
      accepted: none,
      copies: () => none,
      avoided: () => [],
      ...more,
    }),
  );
}

test('through any series of edits, no two shards in force share a port, and none loses its place', () => {
  const port = fc.constantFrom(0, 81, 444, 1936, 1937);
  const edit = fc.record({
    name: fc.constantFrom('one', 'two', 'three', 'four'),
    zones: fc.subarray(ZONES, { minLength: 1 }),
    ports: fc.record({ httpPort: port, httpsPort: port, statsPort: port }),
    on: fc.constantFrom(undefined, 'dmz', 'office'),
  });
  const sockets = ({ spec, ports, uplink: on }: Shard) =>
    spec.nodePlacement!.nodeSelector!.matchExpressions![0].values!.flatMap((zone) =>
      Object.entries(ports).flatMap(([role, number]) =>
        (on && role !== 'stats' ? [on] : ['dmz', 'office']).map((address) => `${zone} ${address} ${number}`),
      ),
    );
  const property = fc.property(fc.array(fc.array(edit, { maxLength: 3 }), { maxLength: 8 }), (batches) => {
    const controllers = new Map();
    const accepted = new Map<string, Shard>();
    const pass = () => {
      for (const [name, { plan }] of Object.entries(
        admit([...controllers.values()], { accepted: (each) => accepted.get(each) }),
      )) {
        if (plan) accepted.set(name, plan.shard);
        else expect(accepted.has(name)).toBe(false);
      }
      const all = [...accepted.values()].flatMap(sockets);
      expect(new Set(all).size).toBe(all.length);
      return JSON.stringify([...accepted]);
    };
    for (const batch of batches) {
      for (const { name, zones, ports, on } of batch)
        controllers.set(name, controller(name, { ...inZones(...zones), ...onPorts(ports) }, on));
      // Each pass may free ports for one more shard.
      for (let i = 0; i < controllers.size; i++) pass();
      expect(pass()).toBe(pass());
    }
  });
  fc.assert(property, { seed: 1936, numRuns: 150 });
});

test('shards on other nodes, or kept apart by a lasting taint, share their ports', () => {
  const tainted = node('b', {}, { taints: [{ key: 'edge', effect: 'NoSchedule' }] });
  const tolerant = {
    nodePlacement: { ...inZones('b').nodePlacement, tolerations: [{ key: 'edge', operator: 'Exists' }] },
  };
  expect(admit([controller('one'), controller('two', tolerant)], { nodes: [node('a'), tainted] }).two.problems).toEqual(
    [],
  );
  const cordoned = node('b', {}, { unschedulable: true });
  expect(
    admit([controller('one'), controller('two', inZones('b'))], { nodes: [node('a'), cordoned] }).two.plan,
  ).toBeUndefined();
});

test('equal placements clash before there is a node, and so do uplinks with one address', () => {
  expect(admit([controller('one'), controller('two')], { nodes: [] }).two.problems[0].message).toContain(
    'on the same nodes',
  );
  const { two } = admit([controller('one', {}, 'dmz'), controller('two', {}, 'office')], {
    uplink: (name) => (name ? uplink(name, '192.0.2.11') : undefined),
  });
  expect(two.problems[0].message).toContain('shares an address');
});

test("a shard waits for a deleted one's pods", () => {
  expect(admit([controller('new')], { pods: [pod('old', 'b')] }).new.problems).toEqual([
    { reason: 'Invalid', message: 'port 80 on b is still held by a pod of the IngressController old' },
  ]);
});

test('when labels bring two shards together, the one that lacks pods gives way, also while the other rolls', () => {
  const both = [controller('one', { replicas: 1 }), controller('two', inZones('a'))];
  const { one, two } = admit(both, { accepted: inForce(...both), pods: [pod('one', 'a')] });
  expect([one.plan!.avoid, two.plan!.avoid]).toEqual([[], ['a']]);
  expect([one, two].map(({ problems }) => problems[0].reason)).toEqual(['PortClash', 'PortClash']);
  const { body } = desiredDeployment(two.plan!, { image: 'fairlead:1', resources: {}, replicas: 2, ipv6: false });
  expect(JSON.stringify(body)).toContain('{"key":"metadata.name","operator":"NotIn","values":["a"]}');
  const avoided = (name: string) => (name === 'two' ? ['a'] : []);
  expect(admit(both, { accepted: inForce(...both), avoided }).two.plan!.avoid).toEqual(['a']);
  expect(admit([both[1]], { accepted: inForce(both[1]), avoided }).two.plan!.avoid).toEqual([]);
});

test('a placement with no node is held back while a pod serves', () => {
  const { one } = admit([controller('one', inZones('typo'))], {
    accepted: inForce(controller('one')),
    pods: [pod('one', 'a')],
  });
  expect(one.problems).toMatchObject([{ reason: 'NoEligibleNodes' }]);
  expect(one.plan).toMatchObject({ placement: { eligible: ZONES }, obstacles: [] });
});

test("the default placement takes a worker label with any value, but only from an uplink's own nodes", () => {
  const nodes = [node('a'), node('b', { [WORKER]: 'true' }), node('c', { [WORKER]: '' })];
  expect(admit([controller('one')], { nodes }).one.plan!.placement.eligible).toEqual(['b', 'c']);
  const onA = (name: string) => ({ ...uplink(name), spec: { nodeSelector: { zone: 'a' } } });
  expect(admit([controller('one', {}, 'dmz')], { nodes, uplink: onA }).one.plan!.placement.eligible).toEqual(['a']);
});

test.for([
  [{ domain: '' }, undefined, 'INGRESS_DOMAIN'],
  [{ domain: '*.example.com' }, undefined, 'must be a DNS name'],
  [{ endpointPublishingStrategy: { type: 'Private' } }, 'dmz', 'needs HostNetwork'],
  [onPorts({ httpPort: 1936 }), undefined, 'must differ'],
  [
    {
      endpointPublishingStrategy: { type: 'LoadBalancerService', loadBalancer: { allowedSourceRanges: ['10.0.0.1'] } },
    },
    undefined,
    'not a prefix',
  ],
] as const)('%j is refused, and fails alone', ([spec, on, message]) => {
  const { bad, good } = admit([controller('bad', spec, on), controller('good')]);
  expect(bad).toMatchObject({
    plan: undefined,
    problems: [{ reason: 'Invalid', message: expect.stringContaining(message) }],
  });
  expect(good.problems).toEqual([]);
});

const INTERNAL = {
  type: 'LoadBalancerService',
  loadBalancer: { scope: 'Internal', allowedSourceRanges: ['192.0.2.0/24'] },
};

test.for([
  [INTERNAL, { type: 'NodePortService' }, ['FieldIsFixed']],
  [INTERNAL, undefined, []],
  [
    { type: 'HostNetwork', hostNetwork: { httpPort: 8080, httpsPort: 8443, protocol: 'PROXY' } },
    { type: 'Private' },
    ['FieldIsFixed'],
  ],
] as const)('the strategy %j stays whole when the spec changes to %j', ([before, after, reasons]) => {
  const accepted = inForce(controller('one', { endpointPublishingStrategy: before }));
  const fixed = strategyOf(accepted('one')!);
  const edited = {
    ...controller('one', after && { endpointPublishingStrategy: after }),
    status: { endpointPublishingStrategy: fixed },
  };
  for (const { one } of [admit([edited], { accepted }), admit([edited])]) {
    expect(strategyOf(one.plan!.shard)).toEqual(fixed);
    expect(one.problems.map(({ reason }) => reason)).toEqual(reasons);
  }
});

test.for([
  { replicas: 3, nodes: 2, expected: 2 },
  { replicas: 2, nodes: 1, expected: 2 },
  { replicas: 10, nodes: 8, expected: 4 },
  { replicas: 2, nodes: 2, expected: '25%' },
  { replicas: 2, nodes: 0, expected: '25%' },
  { replicas: 2, nodes: 2, cordoned: 1, expected: '25%' },
  { replicas: 2, nodes: 2, avoid: ['n0'], expected: 2 },
  { replicas: 2, nodes: 1, servesOn: ['left'], expected: '25%' },
])('only pods that can never have a node widen a rollout: %j', (each) => {
  const { replicas, cordoned = 0, avoid = [], servesOn } = each;
  const nodes = Array.from({ length: each.nodes }, (_, i) => node(`n${i}`, {}, { unschedulable: i < cordoned }));
  const plan = { ...admit([controller('one')], { nodes }).one.plan!, avoid };
  const { body } = desiredDeployment(plan, { image: 'fairlead:1', resources: {}, replicas, ipv6: false, servesOn });
  expect(body).toMatchObject({ spec: { strategy: { rollingUpdate: { maxUnavailable: each.expected } } } });
});

test.for([
  ['10.0.0.300', false],
  ['syslog.example.com', false],
  ['192.0.2.5:514', false],
  ['', false],
  ['192.0.2.5', true],
  ['2001:DB8::5', true],
] as const)('the syslog address %j is admitted: %s', ([address, admitted]) => {
  const logging = { access: { destination: { type: 'Syslog', syslog: { address, port: 514 } } } };
  const refusal = { reason: 'Invalid', message: expect.stringContaining('syslog.address must be an IP address') };
  expect(admit([controller('one', { logging })]).one.problems).toEqual(admitted ? [] : [refusal]);
});

test('the default selector is kept while the shard has pods and it selects a node', () => {
  const labelled = (...values) =>
    ZONES.map((name, i) => node(name, values[i] === undefined ? {} : { [WORKER]: values[i] }));
  const after = (before, nodes, pods = [pod('one', 'a')]) => {
    const stored = JSON.stringify(admit([controller('one')], { nodes: before }).one.plan!.shard);
    const annotations = { 'fairlead.io/accepted': stored, 'fairlead.io/ingress-controller': 'one' };
    const accepted = (name: string) => acceptedIn({ metadata: meta(name, { annotations }) }, name);
    expect(JSON.stringify(accepted('one'))).toBe(stored);
    const { shard, placement } = admit([controller('one')], { nodes, pods, accepted }).one.plan!;
    return [placement.eligible.join(''), JSON.stringify(shard) === stored ? 'kept' : 'chosen'];
  };
  expect(after(labelled(), labelled(''))).toEqual(['abc', 'kept']);
  expect(after(labelled('', ''), labelled('', '', 'true'))).toEqual(['ab', 'kept']);
  expect(after(labelled(''), [])).toEqual(['', 'kept']);
  expect(after(labelled(''), labelled())).toEqual(['abc', 'chosen']);
  expect(after(labelled(), labelled(''), [])).toEqual(['a', 'chosen']);
});
