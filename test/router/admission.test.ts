/** The settings that decide which routes are served, and under which host, each by its variable. */
import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { expectAnswers } from './answers.ts';
import { ingress, namespace, route, rule, secret, service, tls, WILDCARD } from './manifests.ts';
import { newSite, RUN } from './site.ts';

async function siteWith(env: Record<string, string>, objects: object[]) {
  const site = await newSite();
  const [a, b] = await site.pods('a', 'b');
  const fairlead = await site.run([service('a/web', a), service('b/web', b), ...objects], RUN, env);
  return { ...site, fairlead };
}

test('domain lists cover the hosts below them, and denied beats allowed', async () => {
  const answers = {
    'shop.test': 'a',
    'www.shop.test': 'a',
    'www.blog.test': 'a',
    'myshop.test': 503,
    'staff.shop.test': 503,
    'pay.staff.shop.test': 503,
  };
  const { client, fairlead } = await siteWith(
    { ROUTER_ALLOWED_DOMAINS: 'shop.test, blog.test', ROUTER_DENIED_DOMAINS: 'staff.shop.test' },
    [
      ...Object.keys(answers).map((host, i) => route(`a/r${i}`, host, 'web')),
      ingress('b/web', [rule('cart.shop.test', 'web'), rule('hr.staff.shop.test', 'web'), rule('/', 'web')]),
    ],
  );
  await expectAnswers(client, { ...answers, 'cart.shop.test': 'b', 'hr.staff.shop.test': 503, 'any.test': 503 });
  await fairlead.printed(/RouteNotAdmitted.*denied domain staff.shop.test/);
});

const GENERATED = { ROUTER_DOMAIN: 'apps.test', ROUTER_SUBDOMAIN: '${name}-${namespace}.made.test' };

test.for<[string, object, string[]]>([
  ['the template gives a host to the rest', {}, ['own.test', 'www.old.test', 'sub.apps.test']],
  [
    'ROUTER_OVERRIDE_DOMAINS forces the template on some',
    { ROUTER_OVERRIDE_DOMAINS: 'old.test' },
    ['own.test', 'old-a.made.test', 'sub.apps.test'],
  ],
  [
    'ROUTER_OVERRIDE_HOSTNAME forces the template on all',
    { ROUTER_OVERRIDE_HOSTNAME: 'true' },
    ['own-a.made.test', 'old-a.made.test', 'sub-a.made.test'],
  ],
])('a Route has a host or a subdomain, and %s', async ([, env, served]) => {
  const { client } = await siteWith({ ...GENERATED, ...env }, [
    route('a/own', 'own.test', 'web', { subdomain: 'unused' }),
    route('a/old', 'www.old.test', 'web'),
    route('a/sub', '', 'web', { subdomain: 'sub' }),
    route('b/bare', '', 'web'),
  ]);
  const made = ['own', 'old', 'sub'].map((name) => `${name}-a.made.test`);
  const hosts = ['own.test', 'www.old.test', 'sub.apps.test', 'unused.apps.test', ...made];
  await expectAnswers(client, {
    ...Object.fromEntries(hosts.map((host) => [host, served.includes(host) ? 'a' : 503])),
    'bare-b.made.test': 'b',
  });
});

test.for([
  ['false', 'a'],
  ['true', 'b'],
])('with the ownership check disabled: %s, the paths and hosts of a second namespace go to %s', async ([off, who]) => {
  const env = { ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK: off, ROUTER_ALLOW_WILDCARD_ROUTES: 'true' };
  const { client } = await siteWith(env, [
    route('a/root', 'app.test', 'web'),
    route('a/wild', 'any.apps.test', 'web', WILDCARD),
    route('b/root', 'app.test', 'web'),
    route('b/path', 'app.test/b', 'web'),
    route('b/host', 'b.apps.test', 'web'),
  ]);
  await expectAnswers(client, { 'app.test': 'a', 'x.apps.test': 'a', 'app.test/b': who, 'b.apps.test': who });
});

test('a namespace must match both the namespace and the project labels', async () => {
  const { client } = await siteWith({ NAMESPACE_LABELS: 'zone=dmz', PROJECT_LABELS: 'paid' }, [
    namespace('a', { zone: 'dmz', paid: 'yes' }),
    namespace('b', { zone: 'dmz' }),
    route('a/web', 'a.test', 'web'),
    route('b/web', 'b.test', 'web'),
  ]);
  await expectAnswers(client, { 'a.test': 'a', 'b.test': 503 });
});

test("with external certificates off, a Route that names a Secret is served with the router's certificate", async () => {
  const [own, fallback] = [certificate('app.test'), certificate('default.test')];
  const { https, presents, fairlead } = await siteWith(
    { ROUTER_ENABLE_EXTERNAL_CERTIFICATE: 'false', DEFAULT_CERTIFICATE: fallback.pem },
    [
      secret('a/own', own),
      route('a/web', 'app.test', 'web', tls('edge', undefined, { externalCertificate: { name: 'own' } })),
    ],
  );
  await presents('app.test', fallback);
  expect(await https.who('app.test')).toBe('a');
  await fairlead.printed('--allow-external-certificates is off');
});

test.for([
  ['true', 503],
  ['false', 'a'],
] as const)('with extended validation %s, a foreign CA gives %s, and a wrong key is refused', async ([on, who]) => {
  const own = certificate('app.test', { issuer: authority('issuer') });
  const { https } = await siteWith({ EXTENDED_VALIDATION: on }, [
    route('a/ca', 'app.test', 'web', tls('edge', own, { caCertificate: authority('stranger').cert })),
    route('a/key', 'key.test', 'web', tls('edge', own, { key: certificate('other').key })),
    route('b/web', 'b.test', 'web', tls('edge')),
  ]);
  await expectAnswers(https, { 'app.test': who, 'key.test': 503, 'b.test': 'b' });
});
