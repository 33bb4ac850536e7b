import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ipRuleSetSchema } from '../../../src/api/ip-rule-set.ts';
import { routingTableSchema } from '../../../src/api/routing-table.ts';
import { uplinkSchema } from '../../../src/api/uplink.ts';
import { checkForAnyHost } from '../../../src/node/resolve/host.ts';
import { atOnce } from '../../../src/reconcile/steps.ts';
import { uplink } from '../../lab/routing.ts';
import { anyRoute, anySelectors, rivals } from './arbitraries.ts';
import {
  clusterWithCrds,
  prefixes,
  route,
  ROUTE,
  rule,
  ruleSet,
  table,
  v4,
  verdict,
  type Manifest,
} from './objects.ts';

const v6 = (fields: object) => ({ destination: '2001:db8::/32', ...fields });
const selecting = (selectors: object) => ruleSet([rule(selectors)]);
const hops = (length: number) => Array.from({ length }, (_, i) => ({ gateway: `192.0.2.${i + 1}` }));
const dmz = (fields: object) => uplink('dmz', { interface: 'eth1', gateways: ['10.0.0.1'], ...fields });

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
