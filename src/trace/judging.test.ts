import { loadAll } from 'js-yaml';
import { describe, expect, test } from 'vitest';
import { amongShards, chooseRouters } from './choose.ts';
import { judgeArrival, judgeWayBack } from './judge-kernel.ts';
import { judgeRequest } from './judge-request.ts';
import { mendingManifest } from './mend.ts';
import { fault } from './model.ts';
import { withSent } from './send.ts';
import { verdictOn } from './verdict.ts';

const on = (dev: string, prefix: string, fields = {}) => {
  const [address, length] = prefix.split('/');
  return { address, length: Number(length), dev, link: 'up', strictFilter: false, ...fields };
};
const node = (...addresses) => ({ node: 'edge-1', addresses, ways: [], differences: [] });
const by = (destination: string, to = '203.0.113.7') => ({
  ...{ to, dev: 'eth0', table: 254, local: false, anyClient: false },
  rule: { priority: 32766, text: '', owner: 'kernel' },
  route: { destination, text: '', owner: 'by hand' },
});
const request = { scheme: 'http', host: 'shop.test', path: '/', port: 80 };
const finding = (fields = {}, router = {}) => ({
  router: { name: 'public', addresses: ['0.0.0.0'], ports: { http: 80 }, proxyProtocol: false, ...router },
  ...{ nearMisses: [], outcome: { is: 'forward' }, services: [], endpoints: [], differences: [], ...fields },
});

describe('the mending manifest', () => {
  const mend = (back, arrival, ...others) => mendingManifest(node(arrival, ...others), arrival, back);

  test.for([
    ['a floating address', [on('eth1', '198.51.100.50/32'), on('eth1', '198.51.100.10/24')], '198.51.100.1'],
    ['a gateway that a route has', [on('eth1', '198.51.100.10/24', { gateway: '198.51.100.254' })], '198.51.100.254'],
    ['a node that is first in its subnet', [on('eth1', '198.51.100.1/24')], 'GATEWAY'],
    ['an address with no subnet', [on('eth1', '198.51.100.50/32')], 'GATEWAY'],
  ] as const)('has a gateway that can be one, for %s', ([, addresses, gateway]) => {
    expect(loadAll(mend(by('0.0.0.0/0'), ...addresses))).toMatchObject([
      { kind: 'Uplink', spec: { gateways: [gateway] } },
    ]);
  });

  test('takes one client from a wide route, and not the pods with it', () => {
    expect(loadAll(mend(by('10.0.0.0/8', '10.9.0.7'), on('eth1', '10.1.0.5/24')))).toMatchObject([
      {
        metadata: { name: 'edge-1-eth1-10-9-0-7' },
        spec: { routes: [{ destination: '10.9.0.7/32', gateway: '10.1.0.1' }] },
      },
      { spec: { rules: [{ priority: 1000, selectors: { from: ['10.1.0.5/32'], to: ['10.9.0.7/32'] } }] } },
    ]);
  });

  test('is never a second Uplink for one interface', () => {
    const addresses = [
      on('eth1', '2001:db8::5/64', { gateway: 'fe80::1' }),
      on('eth1', '10.1.0.5/24', { uplink: 'dmz' }),
    ];
    const text = mend(by('::/0', '2001:db8:9::7'), ...addresses);
    expect(text).toContain('give Uplink/dmz this address and its gateway');
    expect(loadAll(text).map(({ kind }) => kind)).toEqual(['RoutingTable', 'IPRuleSet']);
  });
});

test('an address on a dummy interface is reached by any other, up or not', () => {
  const arrival = on('kube-ipvs0', '10.96.0.10/32', { dummy: true, link: 'down' });
  expect([...judgeArrival(arrival), ...judgeWayBack(node(arrival), arrival, by('0.0.0.0/0'))]).toEqual([]);
});

test('with no client, a wrong way back is a warning that shows no made-up address', () => {
  const [arrival, back] = [on('eth1', '198.51.100.10/24'), { ...by('0.0.0.0/0', '192.0.0.8'), anyClient: true }];
  const remarks = judgeWayBack(node(arrival), arrival, back);
  const verdict = verdictOn({ paths: [{ node: 'a', listener: arrival, ways: [], back, remarks }], remarks: [] });
  expect(verdict).toMatchObject({ ok: true, warnings: [{ code: 'wrong-return-uplink' }] });
  expect(JSON.stringify(verdict)).not.toContain('192.0.0.8');
});

test('a pod that refuses connections is a wrong target port only if no other answers on that port', () => {
  const pod = (address: string, isUp: boolean) => ({
    ...{ address, port: 80, service: 'web', share: Number(isUp), health: isUp ? 'up' : 'down' },
    check: isUp ? undefined : { refused: true, message: 'refused' },
  });
  const judged = (isUp: boolean) =>
    judgeRequest(finding({ endpoints: [pod('10.0.0.1', false), pod('10.0.0.2', isUp)] }), request, undefined, [], 0)[0];
  expect(judged(true)).toMatchObject({ level: 'warning', code: 'no-healthy-endpoint' });
  expect(judged(false)).toMatchObject({ level: 'fault', code: 'wrong-target-port' });
});

test.for([
  ['the PROXY protocol', finding({}, { proxyProtocol: true })],
  ["a client's certificate", finding({ certificate: { clientCertificate: 'required' } })],
] as const)('nothing is sent to a router that demands %s', async ([demand, found]) => {
  const path = await withSent({ listener: { address: '127.0.0.1', port: 0 }, request: found, remarks: [] }, request);
  expect(path.sent).toBeUndefined();
  expect(path.remarks).toMatchObject([{ level: 'warning', message: expect.stringContaining(demand) }]);
});

describe("a cluster's routers", () => {
  const pod = (name: string, fields = {}, found = finding()) => ({
    pod: name,
    hostNetwork: true,
    finding: found,
    ...fields,
  });
  const pods = [
    pod('known', { kernel: { overview: node(on('eth0', '192.0.2.11/24')) } }),
    pod('no agent', { hostIp: '192.0.2.12' }),
    pod('node port', { hostNetwork: false, hostIp: '192.0.2.13' }, finding({}, { ports: { http: 8080 } })),
  ];

  test.for([
    ['192.0.2.11', 'known'],
    ['192.0.2.12', 'no agent'],
    ['192.0.2.13', 'node port'],
    ['198.51.100.12', 'no agent'],
  ])('%s leads to the pod %s', ([to, name]) => {
    expect(chooseRouters(pods, request, to).map((each) => each.pod)).toEqual([name]);
  });

  test('a route is in no shard only if every router has answered', () => {
    const codes = [true, false].map((all) => amongShards(fault('route', 'no-shard', ''), pods[0], pods, all).code);
    expect(codes).toEqual(['no-shard', 'not-asked']);
  });
});
