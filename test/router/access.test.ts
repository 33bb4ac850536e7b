/** The annotations that say which clients a route takes: allowlists and rate limits. */
import { expect, test } from 'vitest';
import type { Client } from '../lab/client.ts';
import { expectAnswers, series } from './answers.ts';
import { siteOver, WAYS } from './both-ways.ts';
import { haproxy, route, service, tls } from './manifests.ts';
import { liveAndRestarted, RUN_EVERYWHERE, serve } from './served.ts';

const CLIENTS = ['127.0.0.2', '127.0.0.3', '127.0.2.1', '2001:db8::2', '2001:db8::3', '2001:db8:2::1'];
const args = RUN_EVERYWHERE;

async function siteWithClients(way: string) {
  const over = await siteOver(way);
  const ipv6 = CLIENTS.filter((address) => address.includes(':'));
  await over.site.host.sh(ipv6.map((address) => `ip address add ${address} dev lo nodad`).join('\n'));
  const from = (address: string, client = over.client) =>
    client.with({ from: address, address: ipv6.includes(address) ? '::1' : '127.0.0.1' });
  /** The clients that a route takes. All others must be disconnected. */
  async function admitted(target: string, client?: Client) {
    const outcomes = await Promise.all(CLIENTS.map((address) => from(address, client).outcome(target)));
    expect(['pod', 'closed'], target).toEqual(expect.arrayContaining(outcomes));
    return CLIENTS.filter((_, i) => outcomes[i] === 'pod');
  }
  return { ...over, from, admitted, web: service('web', ...(await over.pods('pod'))) };
}

test.for(WAYS)('over %s, an allowlist admits its addresses alone, and a malformed one nobody', async (way) => {
  const { site, annotated, admitted, web } = await siteWithClients(way);
  const long = Array.from({ length: 2000 }, (_, i) => `10.${i >> 8}.${i & 255}.0/25`).join(' ');
  const lists: [Record<string, string>, string[]][] = [
    [{}, CLIENTS],
    [{ ip_allowlist: '127.0.0.2' }, ['127.0.0.2']],
    [{ ip_allowlist: '127.0.0.0/23' }, ['127.0.0.2', '127.0.0.3']],
    [{ ip_allowlist: '127.0.0.3/31 2001:DB8::3' }, ['127.0.0.2', '127.0.0.3', '2001:db8::3']],
    [{ ip_allowlist: '2001:db8::/47' }, ['2001:db8::2', '2001:db8::3']],
    [{ ip_allowlist: '0.0.0.0/0' }, CLIENTS.slice(0, 3)],
    [{ ip_allowlist: '::/0' }, CLIENTS.slice(3)],
    [{ ip_allowlist: '7f00::/8 32.1.13.184' }, []],
    [{ ip_allowlist: ' 127.0.0.3   127.0.2.1\n' }, ['127.0.0.3', '127.0.2.1']],
    [{ ip_allowlist: `${long} 127.0.2.1` }, ['127.0.2.1']],
    [{ ip_whitelist: '127.0.0.3' }, ['127.0.0.3']],
    [{ ip_allowlist: '127.0.0.2', ip_whitelist: '127.0.0.3' }, ['127.0.0.2']],
    [{ ip_allowlist: '127.0.0.2,127.0.0.3' }, []],
    [{ ip_allowlist: '127.0.0.0/33' }, []],
    [{ ip_allowlist: 'localhost', ip_whitelist: '127.0.0.3' }, []],
    [{ ip_allowlist: '127.0.0.300 127.0.0.2' }, ['127.0.0.2']],
  ];
  const rotated = (by: number) => lists.map((_, i) => lists[(i + by) % lists.length]);
  const objects = (by: number) => [web, rotated(by).map(([values], i) => annotated(`r${i}`, haproxy(values)))];
  const expectLists = async (by: number) => {
    const seen = await Promise.all(lists.map((_, i) => admitted(`r${i}.test`)));
    expect(seen).toEqual(rotated(by).map(([, clients]) => clients));
  };

  const router = await serve(site, objects(0), { args });
  const before = router.haproxies();
  await expectLists(0);
  await router.printed(/r13\b.*ip_allowlist/);
  await router.edit(objects(1));
  await expectLists(1);
  expect(router.haproxies()).toEqual(before);
});

test("an allowlist guards its own path over TLS too, and goes by the client's real address", async () => {
  const { site, from, admitted, web } = await siteWithClients('HTTP');
  const edge = tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' });
  const objects = [
    web,
    route('root', 'app.test', 'web', edge),
    route('admin', 'app.test/admin', 'web', edge, haproxy({ ip_allowlist: '127.0.0.2 2001:db8::2' })),
    route('broken', 'app.test/broken', 'web', edge, haproxy({ ip_allowlist: 'nonsense' })),
  ];
  await liveAndRestarted(await serve(site, objects, { when: 'live', args }), async () => {
    for (const client of [site.client, site.https]) {
      expect(await admitted('app.test/admin/x', client)).toEqual(['127.0.0.2', '2001:db8::2']);
      expect(await admitted('app.test/broken', client)).toEqual([]);
      const outsider = from('127.0.0.3', client).with({ keepAlive: true });
      await expectAnswers(outsider, { 'app.test': 'pod', 'app.test/admin': 'closed' });
      expect(await outsider.outcome('app.test/admin', { 'x-forwarded-for': '127.0.0.2' })).toBe('closed');
    }
  });
});

const limited = (kind: string, limit: number, enabled = 'true') =>
  haproxy({ 'rate-limit-connections': enabled, [`rate-limit-connections.${kind}`]: String(limit) });

test.for([
  ['HTTP', 'rate-http'],
  ['HTTP', 'rate-tcp'],
  ['passthrough', 'rate-tcp'],
])('over %s, %s cuts off each client of each route apart, in both families', async ([way, kind]) => {
  const { site, annotated, from, web } = await siteWithClients(way);
  const base = [web, annotated('a', limited(kind, 3)), annotated('b', limited(kind, 3, 'True'))];
  const router = await serve(site, [...base, annotated('c', limited(kind, 3, 'false'))], { args });
  const before = router.haproxies();
  for (const address of ['127.0.0.2', '127.0.0.3', '2001:db8::2', '2001:db8:2::1']) {
    for (const host of ['a.test', 'b.test']) {
      expect(await series(from(address), host, 3), `${address} to ${host}`).toEqual(['pod', 'pod', 'closed']);
    }
  }
  expect(await series(from('127.0.0.2'), 'c.test', 4)).toEqual(['pod', 'pod', 'pod', 'pod']);

  await router.edit([web, annotated('a'), annotated('b', limited(kind, 50)), annotated('c', limited(kind, 2))]);
  await expectAnswers(from('2001:db8:2::1'), { 'a.test': 'pod', 'b.test': 'pod' });
  expect(await series(from('127.0.2.1'), 'c.test', 2)).toEqual(['pod', 'closed']);
  expect(router.haproxies()).toEqual(before);
});

test.for(WAYS)("over %s, concurrent-tcp counts a client's open connections to one route", async (way) => {
  const { site, annotated, from, web } = await siteWithClients(way);
  const objects = (limit: number) => [web, ['a', 'b'].map((name) => annotated(name, limited('concurrent-tcp', limit)))];
  const router = await serve(site, objects(3), { args });

  for (const address of ['127.0.0.2', '2001:db8::2']) {
    const client = from(address);
    const open = [await client.websocket('a.test'), await client.websocket('a.test')];
    await expectAnswers(client, { 'a.test': 'closed', 'b.test': 'pod' });
    await expectAnswers(from('127.0.0.3'), { 'a.test': 'pod' });
    open[0].close();
    await site.answers('a.test', 'pod', client);
    expect(await open[1]('hello')).toBe('pod:hello');
  }

  await router.edit(objects(2));
  await from('127.0.2.1').websocket('a.test');
  await expectAnswers(from('127.0.2.1'), { 'a.test': 'closed' });
});
