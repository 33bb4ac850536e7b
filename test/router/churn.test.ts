/** What clients see while routes and pods come and go around them. */
import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { expectAnswers, series } from './answers.ts';
import { haproxy, ingress, route, rule, service, tls } from './manifests.ts';
import { serve } from './served.ts';
import { newSite } from './site.ts';

test('routes of one namespace share a host by path, whichever comes first', async () => {
  const site = await newSite();
  const services = (await site.pods('one', 'two')).flatMap((pod) => service(pod.name, pod));
  const at = (host: string, name: string) => route(`${host}-${name}`, `${host}.test/${name}`, name);
  const first = [services, at('a', 'one'), at('b', 'two')];
  const router = await serve(site, first);
  await router.edit([...first, at('a', 'two'), at('b', 'one')]);
  await expectAnswers(site.client, {
    'a.test/one': 'one',
    'a.test/two': 'two',
    'b.test/one': 'one',
    'b.test/two': 'two',
  });
});

test('websockets and the process outlive 50 other routes of every kind that come and go', async () => {
  const site = await newSite();
  const own = certificate('others');
  const allow = tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' });
  const base = [service('web', await site.pod('pod')), route('ws', 'ws.example.com', 'web', allow)];
  const router = await serve(site, base);
  const before = router.haproxies();
  const sockets = [await site.client.websocket('ws.example.com'), await site.https.websocket('ws.example.com')];
  const specs = [
    {},
    tls('edge'),
    tls('edge', own),
    tls('passthrough'),
    tls('reencrypt', own, { destinationCACertificate: own.cert }),
  ];

  for (let round = 0; round < 5; round++) {
    const others = [...specs, ...specs].map((spec, i) => route(`r${round}-${i}`, `r${round}-${i}.test`, 'web', spec));
    await router.edit([...base, others]);
    await site.presents(`r${round}-2.test`, own);
  }
  await router.edit(base);
  for (const say of sockets) expect(await say('hello')).toBe('pod:hello');
  expect(router.haproxies()).toEqual(before);
});

test("an Ingress's 30 pods share its traffic, and are replaced 6 at a time with no reload", async () => {
  const site = await newSite();
  const pods = await site.pods(...Array.from({ length: 60 }, (_, i) => `p${i}`));
  const web = ingress('web', [rule('ws.example.com', 'web')], {}, haproxy({ balance: 'roundrobin' }));
  const router = await serve(site, [service('web', ...pods.slice(0, 30)), web]);
  const before = router.haproxies();
  const names = pods.map(({ name }) => name);
  const endLoad = site.load('ws.example.com', names);

  for (let gone = 6; gone <= 30; gone += 6) {
    await router.edit([service('web', ...pods.slice(gone, gone + 30)), web]);
    for (const pod of pods.slice(gone - 6, gone)) pod.stopListening();
  }
  expect(await endLoad()).toEqual([]);
  const seen = await series(site.client.with({ keepAlive: true }), 'ws.example.com', 90);
  expect(new Set(seen)).toEqual(new Set(names.slice(30)));
  expect(router.haproxies()).toEqual(before);
});

test('after a blue-green switch, a kept-alive client with a sticky cookie reaches the new pod', async () => {
  const site = await newSite();
  const [blue, green] = await site.pods('blue', 'green');
  const web = route(
    'web',
    'app.test',
    'web',
    tls('edge', certificate('app'), { insecureEdgeTerminationPolicy: 'Allow' }),
  );
  const router = await serve(site, [service('web', blue), web]);
  const clients = [site.client, site.https, site.https.with({ http2: true })].map((each) =>
    each.with({ keepAlive: true }),
  );
  const [cookie] = (await site.client.get('app.test')).headers['set-cookie']![0].split(';');
  const answers = () => Promise.all(clients.map((client) => client.who('app.test', { cookie })));
  expect(await answers()).toEqual(['blue', 'blue', 'blue']);

  await router.edit([service('web', green), web]);
  blue.stopListening();
  expect(await answers()).toEqual(['green', 'green', 'green']);
});
