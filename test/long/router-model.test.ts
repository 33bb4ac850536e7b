/** A router that was changed live, beside one that starts fresh from the same objects. */
import { expect, test } from 'vitest';
import type { Client } from '../lab/client.ts';
import { authority, certificate } from '../lab/pki.ts';
import { sabotage, socketsOf } from '../router/admin-socket.ts';
import { dice } from '../router/dice.ts';
import { haproxy, ingress, route, rule, secret, service, tls, WILDCARD } from '../router/manifests.ts';
import { RUN_WILDCARDS, serve, type Site } from '../router/served.ts';
import { newSite, SERVING } from '../router/site.ts';

const HOSTS = ['a.test', 'b.test', 'a.w.test', 'b.w.test'];
const PATHS = ['/', '/a', '/a/', '/a/b'];
const env = { ROUTER_LOAD_BALANCE_ALGORITHM: 'roundrobin', DEFAULT_CERTIFICATE: certificate('default').pem };

/** Objects in numbered places, few enough that routes often meet on a host. */
async function randomWorld(site: Site, seed: number) {
  const { below, pick, some } = dice(seed);
  const [ca, otherCa] = [authority('ca'), authority('other')];
  const owns = [certificate('one'), certificate('two', { type: 'rsa' }), certificate('three')];
  const secure = { tls: certificate('pod', { issuer: ca }) };
  const pods = {
    blue: await site.pods('blue-1', 'blue-2'),
    green: await site.pods('green-1', 'green-2'),
    secure: [await site.pod('secure-1', secure), await site.pod('secure-2', secure)],
  };
  const annotations = () =>
    haproxy(
      Object.fromEntries(
        some(
          some([
            ['balance', pick(['source', 'leastconn'])],
            ['timeout', pick(['10s', '20s'])],
            ['rewrite-target', pick(['/', '/new'])],
            ['hsts_header', pick(['max-age=1', 'max-age=2;preload'])],
            ['ip_allowlist', pick(['127.0.0.0/8', '127.0.0.1 ::1', '192.0.2.0/24'])],
            ['disable_cookies', 'true'],
            ['set-forwarded-headers', pick(['never', 'replace'])],
          ]),
        ),
      ),
    );
  const insecure = () => ({ insecureEdgeTerminationPolicy: pick(['Allow', 'Redirect', 'None']) });
  const own = () => pick([undefined, ...owns]);
  const split = () => ({
    to: { name: 'blue', weight: pick([0, 100]) },
    alternateBackends: [{ name: 'green', weight: pick([0, 100]) }],
  });
  const place = () => pick(HOSTS) + pick(PATHS);
  const wildcard = (at: string) => (at.includes('.w.') && below(2) === 0 ? WILDCARD : {});
  const plain = () => pick(['blue', 'green']);
  const sources: ((id: string, at: string) => object)[] = [
    (id, at) => route(id, at, plain(), wildcard(at), annotations()),
    (id, at) => route(id, at, 'blue', { ...split(), ...tls('edge', own(), insecure()) }, annotations()),
    (id, at) => route(id, at, plain(), { ...wildcard(at), ...tls('edge', own(), insecure()) }, annotations()),
    (id, at) => {
      const trust = { destinationCACertificate: pick([ca.cert, ca.cert + otherCa.cert, otherCa.cert]) };
      return route(id, at, 'secure', tls('reencrypt', own(), { ...insecure(), ...trust }), annotations());
    },
    (id) => route(id, pick(HOSTS), 'secure', tls('passthrough'), haproxy({ balance: pick(['source', 'roundrobin']) })),
    (id, at) => {
      const spec = pick([{}, { tls: [{ hosts: [at.split('/')[0]], secretName: 'own' }] }]);
      const rules = [rule(at, plain(), pick(['Exact', 'Prefix'])), rule(pick([place(), '/a/b']), plain())];
      return ingress(id, rules, spec, annotations());
    },
  ];
  const makers = [
    ...['shop', 'bank'].flatMap((namespace) => [
      ...Object.entries(pods).map(
        ([name, all]) =>
          () =>
            service(`${namespace}/${name}`, ...pick([all, all, [pick(all)], some(all)])),
      ),
      () => secret(`${namespace}/own`, pick(owns)),
    ]),
    ...Array.from(
      { length: 12 },
      (_, n) => () => (below(5) === 0 ? [] : pick(sources)(`${n % 4 ? 'shop' : 'bank'}/r${n}`, place())),
    ),
  ];
  const places: object[] = makers.map((make) => make());
  return {
    objects: () => places.flat(),
    change() {
      for (let left = 1 + below(4); left > 0; left--) {
        const n = below(makers.length);
        places[n] = makers[n]();
      }
    },
  };
}

/**
 * All that a client and a pod can tell of some requests. Five reach each pod of a fresh HAProxy. One that was changed
 * first ends the round that it was in, so it is asked on until it has given as many answers as are `expected`.
 */
async function look(client: Client, target: string, expected = 0) {
  const seen = new Set<string>();
  for (let sent = 0; sent < 5 || (seen.size < expected && sent < 100); sent++) {
    const answer = await client.get(target, { 'x-forwarded-for': 'forged' }).catch(() => undefined);
    const { echo, status = 'closed', headers = {} } = answer ?? {};
    const given = ['location', 'set-cookie', 'strict-transport-security'].map((name) => headers[name]);
    seen.add(JSON.stringify([status, echo?.name, echo?.url, echo?.headers['x-forwarded-for'], ...given]));
    if (!echo) break;
  }
  return [...seen].sort();
}

async function observe(site: Site, httpPort: number, httpsPort: number, expected = {}) {
  const clients = { http: site.client.with({ port: httpPort }), https: site.https.with({ port: httpsPort }) };
  const seen: Record<string, unknown> = {};
  // Balancing goes round within a route, so the hosts, which a wildcard can join, are asked in turn.
  for (const host of [...HOSTS, 'unknown.test']) {
    seen[`handshake ${host}`] = await clients.https.handshake(host).catch(() => 'closed');
    for (const [scheme, client] of Object.entries(clients)) {
      for (const path of ['/x', '/a', '/a/x', '/a/b']) {
        const url = `${scheme}://${host}${path}`;
        seen[url] = await look(client, host + path, expected[url]?.length);
      }
    }
  }
  return seen;
}

/** Gives how many of the requests reached a pod. */
async function expectAsFresh(site: Site) {
  const args = RUN_WILDCARDS.replace('8080', '9080').replace('8443', '9443');
  const fresh = site.host.startFairlead(`${args} --state-dir fresh --owner-id 200`, { env });
  await fresh.printed(SERVING);
  const wanted = await observe(site, 9080, 9443);
  const live = await observe(site, 8080, 8443, wanted);
  await fresh.stop();
  expect(live).toEqual(wanted);
  return Object.values(live).filter((each) => String(each).startsWith('[200')).length;
}

test.for([1, 2])('after random live changes, HAProxy answers as a fresh one does (seed %i)', async (seed) => {
  const site = await newSite();
  const world = await randomWorld(site, seed);
  const router = await serve(site, world.objects(), { args: RUN_WILDCARDS, env });
  const before = router.haproxies();
  let served = 0;
  for (let step = 1; step <= 48; step++) {
    world.change();
    await router.edit(world.objects());
    if (step % 8 === 0) served += await expectAsFresh(site);
  }
  expect(served).toBeGreaterThan(40);
  expect(router.haproxies()).toEqual(before);
});

test.for(['cut', 'refuse'] as const)(
  'a command that fails (%s) ends in the state of a fresh HAProxy',
  async (fault) => {
    const site = await newSite();
    const world = await randomWorld(site, fault.length);
    const router = await serve(site, world.objects(), { args: RUN_WILDCARDS, env });
    const shares = [0, 0.2, 0.45, 0.7, 0.99];
    for (const at of shares) {
      await expect.poll(() => socketsOf(site)).toHaveLength(1);
      await sabotage(site, fault, at);
      for (let n = 0; n < 3; n++) world.change();
      await router.edit(world.objects());
      await expectAsFresh(site);
    }
    expect(router.stderr.match(/A live change failed/g)!.length).toBeGreaterThanOrEqual(shares.length);
    expect(router.stderr).not.toContain('HAProxy is restarted');
  },
);
