import { expect, test } from 'vitest';
import type { Client } from '../lab/client.ts';
import { series, tally } from './answers.ts';
import { siteOver, WAYS } from './both-ways.ts';
import { haproxy, route, service, slice } from './manifests.ts';
import { MANAGED, PROXIES, TEMPLATE, watchReloads, withProxies } from './proxies.ts';
import { liveAndRestarted, serve } from './served.ts';

const distinct = (seen: unknown[]) => [...new Set(seen)].sort();
const inTurn = (seen: unknown[]) => seen.every((who, i) => who === seen[i % 3]);

/** How each algorithm shows itself over the pods a, b and c. */
const BEHAVIOURS: Record<string, (client: Client, host: string) => Promise<void>> = {
  async roundrobin(client, host) {
    const seen = await series(client, host, 12);
    expect(distinct(seen)).toEqual(['a', 'b', 'c']);
    expect(seen).toSatisfy(inTurn);
  },
  async random(client, host) {
    const seen = await series(client, host, 24);
    expect(['a', 'b', 'c']).toEqual(expect.arrayContaining(distinct(seen)));
    expect(seen).not.toSatisfy(inTurn);
  },
  async source(client, host) {
    const clients = Array.from({ length: 16 }, (_, i) => client.with({ from: `127.${i}.${i * 7}.${i + 2}` }));
    const ask = () => Promise.all(clients.map((each) => each.who(host)));
    const seen = await ask();
    expect(distinct(seen).length).toBeGreaterThan(1);
    expect(await ask()).toEqual(seen);
  },
  async leastconn(client, host) {
    const open = await Promise.all(Array.from({ length: 12 }, () => client.websocket(host)));
    for (const say of open) if ((await say('x')) === 'a:x') say.close();
    await expect.poll(() => tally(client, host, 16)).toEqual({ a: 16 });
    for (const say of open) say.close();
  },
};

test.for(withProxies(WAYS))(
  'over %s, the balance annotation picks the algorithm, and changes it, with %s',
  async ([way, proxy]) => {
    const { site, client, pods, annotated } = await siteOver(way, proxy);
    const [a, b, c] = await pods('a', 'b', 'c');
    const names = Object.keys(BEHAVIOURS);
    const base = [
      ...[a, b, c].map((pod) => service(pod.name, pod)),
      service('web', a, b, c),
      annotated('unset'),
      annotated('split', {}, { to: { name: 'a' }, alternateBackends: [{ name: 'b' }, { name: 'c' }] }),
    ];
    const shifted = (by: number) => names.map((_, i) => annotated(`r${i}`, haproxy({ balance: names[(i + by) % 4] })));
    const router = await serve(site, [...base, shifted(0)]);
    const expectReloadOnlyWith = watchReloads(router);
    await BEHAVIOURS[way === 'HTTP' ? 'random' : 'source'](client, 'unset.test');
    await BEHAVIOURS.roundrobin(client, 'split.test');
    for (const i of names.keys()) await BEHAVIOURS[names[i]](client, `r${i}.test`);

    await router.edit([...base, shifted(1)]);
    for (const i of names.keys()) await BEHAVIOURS[names[(i + 1) % 4]](client, `r${i}.test`);
    expectReloadOnlyWith(TEMPLATE, MANAGED);
  },
);

test.for(PROXIES)(
  'passthrough traffic is split by weight, and none goes to a Service of weight 0, with %s',
  async (proxy) => {
    const { site, client, pods, annotated } = await siteOver('passthrough', proxy);
    const services = (await pods('a', 'b', 'c')).flatMap((pod) => service(pod.name, pod));
    const spec = {
      to: { name: 'a', weight: 3 },
      alternateBackends: [
        { name: 'b', weight: 1 },
        { name: 'c', weight: 0 },
      ],
    };
    await serve(site, [services, annotated('app', {}, spec)]);
    const counts = await tally(client, 'app.test', 60);
    expect(Object.keys(counts).sort()).toEqual(['a', 'b']);
    expect(Math.abs(counts.a - 45)).toBeLessThan(4);
  },
);

test('a terminating pod keeps its sticky clients, and gets new ones only while no pod is ready', async () => {
  const { site, client, pods } = await siteOver('HTTP');
  const [old, young] = await pods('old', 'young');
  const ready = { ready: true };
  const terminating = { ready: false, serving: true, terminating: true };
  const web = (...states: object[]) => [
    service('web'),
    route('web', 'app.test', 'web'),
    states.map((conditions, i) =>
      slice(`web-${i}`, 'web', ['127.0.0.1'], [{ port: [old, young][i].port }], { conditions }),
    ),
  ];
  const router = await serve(site, web(ready, { ready: false }));
  const [cookie] = (await client.get('app.test')).headers['set-cookie']![0].split(';');
  const expectPods = async (newcomers: string, regulars: string) => {
    expect(await tally(client, 'app.test', 16)).toEqual({ [newcomers]: 16 });
    expect(await tally(client, 'app.test', 16, { cookie })).toEqual({ [regulars]: 16 });
  };

  await router.edit(web(terminating, ready));
  await liveAndRestarted(router, () => expectPods('young', 'old'));
  await router.edit(web(terminating, { ready: false }));
  await expectPods('old', 'old');
  await router.edit(web({ ...terminating, serving: false }, ready));
  await expectPods('young', 'young');
});
