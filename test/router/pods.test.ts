/** The annotations that say how a route's pods are treated: timeouts, connections and health checks. */
import { expect, test } from 'vitest';
import { series } from './answers.ts';
import { siteOver, WAYS } from './both-ways.ts';
import { haproxy, service } from './manifests.ts';
import { serve } from './served.ts';

// With the router's own times out of reach, only an annotation can end a wait.
const env = {
  ROUTER_DEFAULT_SERVER_TIMEOUT: '1h',
  ROUTER_DEFAULT_CLIENT_TIMEOUT: '1h',
  ROUTER_DEFAULT_CONNECT_TIMEOUT: '1h',
  ROUTER_BACKEND_CHECK_INTERVAL: '1h',
};

test('the timeout annotation ends the wait for a pod, in any unit, and changes live', async () => {
  const { site, client, pods, annotated } = await siteOver('HTTP');
  const [pod] = await pods('pod');
  const objects = (timeouts: string[]) => [
    service('web', pod),
    timeouts.map((timeout, i) => annotated(`r${i}`, haproxy({ timeout }))),
  ];
  const router = await serve(site, objects(['999d', '2m', '300', '300ms', '300000us']), { env });
  const before = router.haproxies();
  const expectTimeouts = async (patient: number[], hasty: number[]) => {
    const ask = (routes: number[]) => Promise.all(routes.map((i) => client.who(`r${i}.test/hold`)));
    const waiting = ask(patient);
    await expect.poll(() => pod.held).toHaveLength(patient.length);
    expect(await ask(hasty)).toEqual(hasty.map(() => 504));
    pod.release();
    expect(await waiting).toEqual(patient.map(() => 'pod'));
  };
  await expectTimeouts([0, 1], [2, 3, 4]);
  await router.edit(objects(['300ms', '1s', '1h', '60000', '1d']));
  await expectTimeouts([2, 3, 4], [0, 1]);
  expect(router.haproxies()).toEqual(before);
});

test.for(WAYS)('over %s, an idle tunnel ends at the timeout that applies to it, also once changed', async (way) => {
  const { site, client, pods, annotated } = await siteOver(way);
  const web = service('web', ...(await pods('pod')));
  const lasting: object[] = [{}, { timeout: '1s', 'timeout-tunnel': '1h' }];
  const ending: object[] = [{ 'timeout-tunnel': '1200ms' }, { timeout: '1h', 'timeout-tunnel': '1200ms' }];
  (way === 'HTTP' ? lasting : ending).push({ timeout: '1s' });
  const routes = (all: object[]) => all.map((values, i) => annotated(`r${i}`, haproxy({ ...values })));
  const expectTunnels = async (all: object[]) => {
    const open = (some: object[]) => Promise.all(some.map((each) => client.websocket(`r${all.indexOf(each)}.test`)));
    const survivors = await open(lasting);
    await Promise.all((await open(ending)).map(({ closed }) => closed));
    expect(await Promise.all(survivors.map((say) => say('hello')))).toEqual(lasting.map(() => 'pod:hello'));
  };

  const router = await serve(site, [web, routes([...lasting, ...ending])], { env });
  await expectTunnels([...lasting, ...ending]);
  await router.edit([web, routes([...ending, ...lasting])]);
  await expectTunnels([...ending, ...lasting]);
});

test.for(WAYS)('over %s, what exceeds pod-concurrent-connections waits its turn', async (way) => {
  const { site, client, pods, annotated } = await siteOver(way);
  const [pod] = await pods('pod');
  const objects = (limit?: string) => [
    service('web', pod),
    annotated('free'),
    annotated('app', limit ? haproxy({ 'pod-concurrent-connections': limit }) : {}),
  ];
  const expectBatches = async (...sizes: number[]) => {
    const answers = Promise.all([1, 2, 3].map(() => client.who('app.test/hold')));
    for (const size of sizes) {
      await expect.poll(() => pod.held.length).toBeGreaterThanOrEqual(size);
      // These overtake any request that is not held back.
      expect(await series(client, 'free.test', 3)).toEqual(['pod', 'pod', 'pod']);
      expect(pod.held).toHaveLength(size);
      pod.release();
    }
    expect(await answers).toEqual(['pod', 'pod', 'pod']);
  };

  const router = await serve(site, objects('1'), { env });
  await expectBatches(1, 1, 1);
  await router.edit(objects('2'));
  await expectBatches(2, 1);
  await router.edit(objects());
  await expectBatches(3);
});

test.for(WAYS)('over %s, pods are checked at the interval of the annotation, also once changed', async (way) => {
  const { site, pods, annotated } = await siteOver(way);
  const web = service('web', ...(await pods('a', 'b')));
  const objects = (interval: string) => [
    web,
    annotated('app', { 'router.openshift.io/haproxy.health.check.interval': interval }),
  ];
  // A check resets its connection before the pod can accept it, so the kernel is the witness.
  const opened = async () => Number(await site.host.sh(`awk '/^Tcp: [0-9]/ { print $6 }' /proc/net/snmp`));
  const expectChecks = async () => expect.poll(opened).toBeGreaterThan((await opened()) + 10);

  const router = await serve(site, objects('1h'), { env });
  await router.edit(objects('50ms'));
  await expectChecks();
  await router.restart();
  await expectChecks();
});
