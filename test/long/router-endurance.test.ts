/** Steady load and open websockets through 1,000 mixed changes and a pool that doubles. */
import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { dice } from '../router/dice.ts';
import { route, service, tls } from '../router/manifests.ts';
import { serve, type Site } from '../router/served.ts';
import { newSite } from '../router/site.ts';

const [CHANGES, AT_ONCE] = [1000, 4];
const { below, pick, some } = dice(6);
const [ca, otherCa] = [authority('ca'), authority('other')];
const OWNS = [undefined, certificate('one'), certificate('two'), certificate('three')];

/** An application that must answer throughout, from a pod of its own. Each of `changes` alters one thing about it. */
async function steadyApp(site: Site, name: string, termination: string) {
  const options = termination === 'edge' ? {} : { tls: certificate('pod', { issuer: ca }) };
  const pods = await Promise.all([0, 1, 2, 3].map((n) => site.pod(`${name}-${n}`, options)));
  const host = `${name}.test`;
  const state = { main: [pods[0]], weight: 0, own: OWNS[0], trusted: ca.cert, path: '', annotations: {} };
  const annotate =
    (key: string, ...values: string[]) =>
    () =>
      (state.annotations[key] = pick(values));
  const changes = [
    () => (state.main = [...new Set([pick(pods.slice(0, 3)), ...some(pods.slice(0, 3))])]),
    () => (state.weight = pick([0, 1, 100, 256])),
    annotate('haproxy.router.openshift.io/balance', 'roundrobin', 'leastconn', 'source', 'random'),
    annotate('haproxy.router.openshift.io/ip_allowlist', '127.0.0.0/8', '127.0.0.1', '127.0.0.0/30 ::1'),
  ];
  const overHttp = [
    () => (state.own = pick(OWNS)),
    () => (state.trusted = pick([ca.cert, ca.cert + otherCa.cert, otherCa.cert + ca.cert])),
    () => (state.path = pick(['', '/a', '/a/b'])),
    annotate('haproxy.router.openshift.io/timeout', '60s', '90s'),
    annotate('haproxy.router.openshift.io/rewrite-target', '/', '/new'),
    annotate('haproxy.router.openshift.io/hsts_header', 'max-age=1', 'max-age=2'),
    annotate('router.openshift.io/cookie_name', 'first', 'second'),
  ];
  const tlsOf = () => {
    if (termination === 'passthrough') return tls(termination);
    const trust = termination === 'reencrypt' && { destinationCACertificate: state.trusted };
    return tls(termination, state.own, { insecureEdgeTerminationPolicy: 'Allow', ...trust });
  };
  return {
    target: `${host}/a/b`,
    clients: termination === 'passthrough' ? [site.https] : [site.client, site.https],
    podNames: pods.map((pod) => pod.name),
    changes: termination === 'passthrough' ? changes : [...changes, ...overHttp],
    objects() {
      const spec = { alternateBackends: [{ name: `${name}-next`, weight: state.weight }], ...tlsOf() };
      return [
        ...service(name, ...state.main),
        ...service(`${name}-next`, pods[3]),
        route(name, host + state.path, name, spec, { ...state.annotations }),
      ];
    },
  };
}

/** Routes that come and go, so that their slots are used again and again. Neighbours in time have different pods. */
async function briefApps(site: Site) {
  const pods = await site.pods(...Array.from({ length: 23 }, (_, n) => `brief-${n}`));
  const podOf = (n: number) => pods[n % pods.length].name;
  // Those from `first` to `next` are wanted. Those before `live` are known to have been served.
  const range = { first: 0, next: 10, live: 0 };
  return {
    range,
    objects: () => [
      ...pods.flatMap((pod) => service(pod.name, pod)),
      ...Array.from({ length: range.next - range.first }, (_, i) => range.first + i).map((n) =>
        route(`b${n}`, `b${n}.test`, podOf(n)),
      ),
    ],
    /** Asks for those that are just coming and just going. The function that ends it gives the wrong answers. */
    load() {
      const [client, wrong] = [site.client.with({ keepAlive: true }), [] as string[]];
      let running = true;
      const loop = (async () => {
        for (let turn = 0; running; turn++) {
          const n = Math.max(0, (turn % 2 ? range.first : range.next) - 4 + ((turn >> 1) % 8));
          const wasLive = n < range.live;
          const who = await client.who(`b${n}.test`).catch(String);
          if (who !== podOf(n) && (who !== 503 || (wasLive && n >= range.first))) wrong.push(`b${n}: ${who}`);
        }
      })();
      return async () => {
        running = false;
        await loop;
        return wrong;
      };
    },
  };
}

test('1,000 mixed changes and a pool doubling fail no request, drop no websocket and mislead no request', async () => {
  const site = await newSite();
  const steady = await Promise.all(['edge', 'reencrypt', 'passthrough'].map((kind) => steadyApp(site, kind, kind)));
  const brief = await briefApps(site);
  const objects = () => [...steady.flatMap((app) => app.objects()), ...brief.objects()];
  const router = await serve(site, objects());
  const websockets: Awaited<ReturnType<typeof site.client.websocket>>[] = [];
  const loads = steady.flatMap(({ clients, target, podNames }) => clients.map((by) => site.load(target, podNames, by)));
  loads.push(brief.load());

  for (let done = 0; done < CHANGES; done += AT_ONCE) {
    if (done % 100 === 0) {
      for (const { clients, target } of steady) websockets.push(await pick(clients).websocket(target));
    }
    if (done === CHANGES / 2) brief.range.next += 120;
    for (let left = AT_ONCE; left > 0; left--) {
      if (below(5) < 3) pick(pick(steady).changes)();
      else Object.assign(brief.range, { first: brief.range.first + 1, next: brief.range.next + 1 });
    }
    await router.edit(objects());
    brief.range.live = brief.range.next;
  }

  expect((await Promise.all(loads.map((end) => end()))).flat()).toEqual([]);
  for (const say of websockets) expect(await say('hello')).toMatch(/^\w+-\d:hello$/);
  const reloads = router.stderr.match(/HAProxy is re[^"]*/g);
  expect(reloads).toEqual([expect.stringMatching(/it has room for 256 random routes$/)]);
  // Each process served more routes than it had slots.
  expect(brief.range.next).toBeGreaterThan(128 + 256 + 120);
});
