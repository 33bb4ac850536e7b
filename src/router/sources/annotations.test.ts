import fc from 'fast-check';
import { expect, test } from 'vitest';
import { haproxy, route, service, tls } from '../../../test/router/manifests.ts';
import { verdictOf } from '../../../test/router/verdicts.ts';
import { formatPrefix } from '../../api/ip.ts';

function read(annotations: object, spec: object = tls('edge'), settings = {}) {
  const objects = [route('r', 'app.test', 'web', spec, annotations), service('web', { address: '10.0.0.1', port: 80 })];
  const { routes, warnings } = verdictOf(objects, settings);
  return { traffic: routes[0].served!.traffic, warnings };
}

test.for([
  ['balance', ' LeastConn\n', { balance: 'leastconn' }],
  ['timeout', '250', { serverTimeoutMs: 250, tunnelTimeoutMs: undefined }],
  ['timeout', '1001us', { serverTimeoutMs: 2 }],
  ['timeout-tunnel', '2h', { tunnelTimeoutMs: 7_200_000 }],
  ['timeout-tunnel', `${'9'.repeat(400)}d`, { tunnelTimeoutMs: 2_147_483_647 }],
  ['pod-concurrent-connections', '3', { podConnections: 3 }],
  ['pod-concurrent-connections', '0', { podConnections: undefined }],
  ['disable_cookies', 'T', { cookie: undefined }],
  ['hsts_header', 'PRELOAD; max-age="010" ;includesubdomains;', { hsts: 'max-age=10;includeSubDomains;preload' }],
  ['set-forwarded-headers', 'if-none', { forwarded: 'if-none' }],
  ['h1-adjust-case', '1', { adjustCase: true }],
  ['rewrite-target', '/a b%', { rewrite: '/a%20b%25' }],
  ['rewrite-target', '/%2F?é#\\"\n|+', { rewrite: '/%2F%3F%C3%A9%23%5C%22%0A%7C+' }],
] as const)('%# is read as it is meant', ([key, value, traffic]) => {
  expect(read(haproxy({ [key]: value }))).toMatchObject({ traffic, warnings: [] });
});

test.for([
  ['balance', 'first'],
  ['timeout', '0'],
  ['timeout', '1.5s'],
  ['timeout', '5 constructor'],
  ['pod-concurrent-connections', '-1'],
  ['disable_cookies', 'yes'],
  ['hsts_header', 'includeSubDomains'],
  ['hsts_header', 'max-age=1;max-age=2'],
  ['rewrite-target', 'a'],
  ['rewrite-target', `/${'é'.repeat(200)}`],
  ['timout', '5s'],
])('malformed value %# is reported, and counts as absent', ([key, value]) => {
  const { traffic, warnings } = read(haproxy({ [key]: value }));
  expect(traffic).toEqual(read({}).traffic);
  expect(warnings).toMatchObject([{ reason: 'InvalidAnnotation', message: expect.stringContaining(key) }]);
});

test('an annotation under the wrong prefix gets the right one suggested', () => {
  for (const prefix of ['router.openshift.io', 'haproxy.router.openshift.com', 'nginx.ingress.kubernetes.io']) {
    const [{ message }] = read({ [`${prefix}/rewrite-target`]: '/' }).warnings;
    expect(message).toContain('did you mean haproxy.router.openshift.io/rewrite-target?');
  }
});

test.for([
  [
    { ip_allowlist: ' 10.1.2.3/8\r\n\t2001:db8::1 ::ffff:1.2.3.4\n' },
    ['10.0.0.0/8', '2001:db8::1/128', '1.2.3.4/32'],
    0,
  ],
  [{ ip_allowlist: '10.0.0.1 office' }, ['10.0.0.1/32'], 1],
  [{ ip_allowlist: '10.0.0.1,10.0.0.2', ip_whitelist: '0.0.0.0/0' }, [], 1],
  [{ ip_allowlist: ' ' }, [], 1],
  [{ ip_allowlist: '', ip_whitelist: '10.0.0.1' }, ['10.0.0.1/32'], 1],
  [{ ip_allowlist: '10.0.0.1 '.repeat(4097) }, [], 1],
] as const)('allowlist %# admits its valid items and nobody else', ([values, admitted, count]) => {
  const { traffic, warnings } = read(haproxy(values));
  expect([traffic.allowlist!.map(formatPrefix), warnings.length]).toEqual([admitted, count]);
});

test('rate limits need their switch, and passthrough keeps only what needs no HTTP', () => {
  const limits = { 'rate-limit-connections.rate-tcp': '5', 'rate-limit-connections.rate-http': '7' };
  expect(read(haproxy(limits))).toMatchObject({ traffic: { limits: undefined }, warnings: [{}] });
  const all = haproxy({ ...limits, 'rate-limit-connections': 'true', timeout: '9s', hsts_header: 'max-age=1' });
  expect(read(all).traffic.limits).toEqual({ connections: 5, requests: 7 });
  expect(read(all, tls('passthrough')).traffic).toMatchObject({
    balance: 'source',
    limits: { connections: 5, requests: undefined },
    serverTimeoutMs: undefined,
    tunnelTimeoutMs: 9000,
    cookie: undefined,
    hsts: undefined,
  });
});

test('a cookie is Secure only where plain HTTP is not served', () => {
  const strict = { 'router.openshift.io/cookie-same-site': 'Strict', 'router.openshift.io/cookie_name': 'own' };
  const allow = tls('edge', undefined, { insecureEdgeTerminationPolicy: 'Allow' });
  expect(read(strict).traffic.cookie).toEqual({ name: 'own', sameSite: 'Strict' });
  expect(read(strict, allow).traffic.cookie).toEqual({ name: 'own' });
  expect(read({}, tls('edge'), { defaults: { cookieName: 'all' } }).traffic.cookie).toEqual({
    name: 'all',
    sameSite: 'None',
  });
});

test('an action on a header that frames the message is dropped, and reported', () => {
  const request = ['content-length', 'X-A'].map((name) => ({ name, action: { type: 'Delete' } }));
  const { traffic, warnings } = read({}, { httpHeaders: { actions: { request } } });
  expect(traffic.requestHeaders).toEqual([{ name: 'X-A' }]);
  expect(warnings).toMatchObject([{ reason: 'HeaderActionIgnored' }]);
});

test('any rewrite target becomes a valid path that decodes to it', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom(...' "\'\\\n;#?|%(z/é😀') }), (text) => {
      const { rewrite } = read(haproxy({ 'rewrite-target': `/${text}.` })).traffic;
      expect(rewrite).toMatch(/^(?:[-\w.~!$&'()*+,;=:@/]|%[\dA-F]{2})+$/);
      expect(decodeURIComponent(rewrite!)).toBe(`/${text}.`);
    }),
    { seed: 5 },
  );
});
