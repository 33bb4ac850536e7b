import { expect, test } from 'vitest';
import {
  ingress,
  labelled,
  namespace,
  route,
  rule,
  service,
  slice,
  tls,
  WILDCARD,
} from '../../../test/router/manifests.ts';
import { certificate } from '../../../test/lab/pki.ts';
import { parseCertificate } from '../files/certificate.ts';
import { DEFAULT_POLICY, DEFAULT_SETTINGS } from '../settings.ts';
import { RouteTable } from '../table.ts';
import { explainRequest } from './request.ts';
import { summarize } from './summary.ts';

const defaultCertificate = parseCertificate(certificate('default.test').pem);
const POD = { address: '10.0.0.1', port: 8080 };
const HTTP = [{ name: 'http', port: 8080 }];

/** A router whose proxy cannot be asked, as with a template. */
function routerWith(objects: object[], { shard = {}, ...rest }: Record<string, unknown> = {}) {
  const policy = { ...DEFAULT_POLICY, allowWildcardRoutes: true };
  const settings = { ...DEFAULT_SETTINGS, policy, shard: { ...DEFAULT_SETTINGS.shard, ...shard }, ...rest };
  const table = new RouteTable(settings);
  table.replaceAll(objects.flat());
  const proxy = { routes: table.settle().changes, addresses: [], hasStarted: true, isPending: () => false };
  return { settings, table, proxy, defaultCertificate };
}

function explain(objects: object[], url: string, settings = {}) {
  const [, scheme, host, path] = /^(\w+):\/\/([^/]+)(.*)$/.exec(url)!;
  return explainRequest(routerWith(objects, settings), { scheme, host, path: path || '/' });
}

const missesOf = async (objects: object[], url: string, settings = {}) =>
  (await explain(objects, url, settings)).nearMisses.map(({ name, cause, wouldWin }) => [name, cause, wouldWin]);

test.for([
  ['http://a.apps.test/cart/1', 'cart'],
  ['http://a.apps.test./cart?x=/', 'cart'],
  ['http://a.apps.test/carts', 'wild'],
  ['http://a.apps.test/secure', 'wild'],
  ['https://a.apps.test/secure', 'secure'],
  ['https://a.apps.test/cart', 503],
  ['http://shop.test/other', 404],
  ['http://shop.test/any', 404],
  ['http://[2001:db8::1]/any', 'any'],
] as const)('%s leads to %s', async ([url, expected]) => {
  const {
    route: found,
    outcome,
    differences,
  } = await explain(
    [
      route('cart', 'a.apps.test/cart', 'web'),
      route('secure', 'a.apps.test/secure', 'web', tls('edge')),
      route('wild', 'any.apps.test', 'web', WILDCARD),
      ingress('shop', [rule('shop.test/shop', 'web')]),
      ingress('foreign/any', [rule('/any', 'web')]),
    ],
    url,
  );
  expect(found?.name ?? outcome.status).toBe(expected);
  expect(differences).toEqual([expect.stringContaining('the proxy itself was not asked')]);
});

test('near misses that would have had the request come first', async () => {
  const objects = [
    route('elsewhere', 'app.test/blog', 'web'),
    route('root', 'app.test', 'web'),
    route('api', 'app.test/api', 'web'),
    route('secure', 'app.test/api/v1', 'web', tls('edge')),
    route('broken', 'app.test/api', 'web', { tls: { termination: 'edge', certificate: 'x' } }),
    route('late/rival', 'app.test/api', 'web'),
    route('unrelated', 'apps.test', 'web'),
  ];
  expect(await missesOf(objects, 'http://app.test/api/v1')).toEqual([
    ['rival', 'claimed', true],
    ['secure', 'other-scheme', true],
    ['broken', 'refused', false],
    ['root', 'less-specific', false],
    ['elsewhere', 'other-path', false],
  ]);
  expect((await explain(objects, 'http://app.test/api')).nearMisses[0].message).toContain('Route default/elsewhere');
});

test('there are at most ten near misses, and the closest path leads', async () => {
  const objects = [...Array(30).keys()].map((i) => route(`r${i}`, `app.test/${i}/x`, 'web'));
  const misses = await missesOf(objects, 'http://app.test/27/y');
  expect([misses.length, misses[0][0]]).toEqual([10, 'r27']);
});

test.for([
  [{ labels: 'shard=dmz' }, 'its labels do not match shard=dmz'],
  [{ namespace: 'shop' }, 'it is not in the namespace shop'],
  [{ fields: 'metadata.name=api' }, 'its fields do not match metadata.name=api'],
  [{ namespaceLabels: 'tier=edge' }, "its namespace's labels do not match tier=edge"],
] as const)('a route outside the shard %j is told the selector that it fails', async ([shard, why]) => {
  const objects = [namespace('default'), route('web', 'app.test', 'web')];
  expect((await explain(objects, 'http://app.test', { shard })).nearMisses).toMatchObject([
    { cause: 'other-shard', wouldWin: true, message: `is outside this shard: ${why}` },
  ]);
});

test('an object is outside only until it joins the shard or goes', () => {
  const web = route('web', 'app.test', 'web');
  const router = routerWith([web], { shard: { labels: 'shard=dmz' } });
  const countsWith = (objects: object[]) => {
    router.table.replaceAll(objects);
    router.table.settle();
    const { served, outside } = summarize(router).counts;
    return [served, outside];
  };
  expect(countsWith([labelled(web, { shard: 'dmz' })])).toEqual([1, 0]);
  expect(countsWith([web])).toEqual([0, 1]);
  expect(countsWith([])).toEqual([0, 0]);
});

test("another controller's Ingress is told its class", async () => {
  const objects = [ingress('web', [rule('app.test', 'web')], { ingressClassName: 'nginx' })];
  expect((await explain(objects, 'http://app.test')).nearMisses[0].message).toMatch(/class "nginx"/);
});

test.for([
  ['shpo.example.com', 1],
  ['www.shop.example.com', 1],
  ['blog.example.com', 0],
] as const)('%s has %i hosts that are spelt almost alike', async ([host, count]) => {
  const misses = await missesOf([route('shop', 'shop.example.com', 'web')], `http://${host}`);
  expect(misses).toEqual(Array(count).fill(['shop', 'other-host', false]));
});

const web = route('r', 'app.test', 'web');
const unready = slice('s', 'web', ['10.0.0.1', '10.0.0.2'], HTTP, { conditions: { ready: false } });
const subsets = [{ notReadyAddresses: [{ ip: '10.0.0.1' }], ports: HTTP }];
const mirror = { kind: 'Endpoints', metadata: { name: 'web' }, subsets };

test.for([
  ['no-service', /no Service "web"/, [web]],
  ['no-ready-endpoint', /2 are not ready/, [web, service('web'), unready, mirror]],
  ['no-ready-endpoint', /1 is not ready/, [web, service('web'), mirror]],
  [
    'wrong-target-port',
    /8080 \("http"\)/,
    [route('r', 'app.test', 'web', { port: { targetPort: 80 } }), service('web', POD)],
  ],
  ['wrong-target-port', /ports are 80 /, [ingress('i', [rule('app.test', 'web', 'Prefix', 81)]), service('web', POD)]],
] as const)('the fault %s says %s', async ([code, message, objects]) => {
  const { services, endpoints } = await explain([...objects], 'http://app.test');
  expect(services).toMatchObject([{ fault: { code, message: expect.stringMatching(message) } }]);
  expect(endpoints).toEqual([]);
});

test("shares follow the Services' weights", async () => {
  const split = route('r', 'app.test', 'a', {
    to: { name: 'a', weight: 3 },
    alternateBackends: [{ name: 'b', weight: 1 }],
  });
  const { endpoints } = await explain([split, service('a', POD), service('b', POD)], 'http://app.test');
  expect(endpoints.map(({ share }) => share.toFixed(2))).toEqual(['0.75', '0.25']);
});

test('strict SNI refuses the handshake for a name with no TLS route', async () => {
  const { outcome } = await explain([web], 'https://app.test', { tls: { ...DEFAULT_SETTINGS.tls, strictSni: true } });
  expect(outcome.is).toBe('no-handshake');
});
