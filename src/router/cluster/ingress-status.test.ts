import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planAddresses, readAddresses } from './ingress-status.ts';

const [OWN, REPLICA, FOREIGN] = [{ ip: '192.0.2.1' }, { ip: '192.0.2.2' }, { hostname: 'lb.example.com' }];
const plan = (listed, facts) =>
  planAddresses(listed, { own: [OWN], serves: true, wasOurs: true, hasLeft: () => false, ...facts });

test('the address is added beside the others, and goes when no rule is served', () => {
  expect(plan([FOREIGN])).toEqual([FOREIGN, OWN]);
  expect(plan([OWN, FOREIGN])).toBeUndefined();
  expect(plan([OWN, FOREIGN], { serves: false })).toEqual([FOREIGN]);
});

test("the same address stays on another controller's Ingress", () => {
  expect(plan([OWN, REPLICA], { serves: false, wasOurs: false, hasLeft: () => true })).toBeUndefined();
});

test("a replica's address goes once it has left", () => {
  expect(plan([REPLICA, FOREIGN, OWN], { hasLeft: (ip) => ip === REPLICA.ip })).toEqual([FOREIGN, OWN]);
});

test('an empty status has no addresses, and the ports of an address are kept', () => {
  for (const status of [undefined, {}, { loadBalancer: {} }]) expect(readAddresses(status)).toEqual([]);
  const listed = readAddresses({ loadBalancer: { ingress: [{ ...FOREIGN, ports: [{ port: 80 }] }] } });
  expect(plan(listed)).toEqual([{ ...FOREIGN, ports: [{ port: 80 }] }, OWN]);
});

test('routers that write in any order list exactly those that serve, and then none writes again', () => {
  const routers = fc.shuffledSubarray([OWN, REPLICA, { hostname: 'edge.example.com' }]);
  const property = fc.property(routers, routers, routers, (stale, order, serving) => {
    const turn = (listed, own) => plan(listed, { own: [own], serves: serving.includes(own) });
    const listed = order.reduce((now, own) => turn(now, own) ?? now, [FOREIGN, ...stale]);
    const [untouched, added] = [stale.filter((a) => !order.includes(a)), order.filter((a) => serving.includes(a))];
    expect(listed).toHaveLength(1 + untouched.length + added.length);
    expect(new Set(listed)).toEqual(new Set([FOREIGN, ...untouched, ...added]));
    for (const own of order) expect(turn(listed, own)).toBeUndefined();
  });
  fc.assert(property, { seed: 12, numRuns: 500 });
});
