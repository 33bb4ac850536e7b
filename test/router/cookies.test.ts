import { createHash } from 'node:crypto';
import { expect, test } from 'vitest';
import type { Client } from '../lab/client.ts';
import { replyWith } from '../lab/echo.ts';
import { authority, certificate } from '../lab/pki.ts';
import { echoOf, tally } from './answers.ts';
import { haproxy, route, service, tls } from './manifests.ts';
import { liveAndRestarted, serve } from './served.ts';
import { newSite } from './site.ts';

const NAME = 'router.openshift.io/cookie_name';
const SAME_SITE = 'router.openshift.io/cookie-same-site';
const IN_TURN = haproxy({ balance: 'roundrobin' });

async function cookieOf(client: Client, host: string) {
  const { headers, echo } = await client.get(host);
  const [pair, ...attributes] = headers['set-cookie']![0].split('; ');
  return { pair, name: pair.split('=')[0], attributes: attributes.sort(), pod: echo!.name };
}

test('the sticky cookie is Secure and has a SameSite only where plain HTTP is not served', async () => {
  const site = await newSite();
  const ca = authority('pods');
  const edge = (policy?: string) => tls('edge', undefined, { insecureEdgeTerminationPolicy: policy });
  const reencrypt = { to: { name: 'secure' }, ...tls('reencrypt', undefined, { destinationCACertificate: ca.cert }) };
  const rows = [
    [{}, 'Strict', []],
    [edge('Allow'), 'Strict', []],
    [edge(), undefined, ['SameSite=None', 'Secure']],
    [edge('Redirect'), 'Lax', ['SameSite=Lax', 'Secure']],
    [edge(), 'None', ['SameSite=None', 'Secure']],
    [reencrypt, 'Strict', ['SameSite=Strict', 'Secure']],
  ] as const;
  const services = [
    ...service('web', await site.pod('pod')),
    ...service('secure', await site.pod('secure', { tls: certificate('pod', { issuer: ca }) })),
  ];
  const objects = (all: readonly (typeof rows)[number][]) => [
    services,
    all.map(([spec, sameSite], i) => route(`r${i}`, `r${i}.test`, 'web', spec, { [SAME_SITE]: sameSite })),
  ];
  const expectAttributes = async (all: readonly (typeof rows)[number][]) => {
    for (const [i, [spec, , attributes]] of all.entries()) {
      expect(await cookieOf('tls' in spec ? site.https : site.client, `r${i}.test`)).toMatchObject({
        name: createHash('md5').update(` default:r${i}`).digest('hex'),
        attributes: ['HttpOnly', ...attributes, 'path=/'],
      });
    }
  };

  const router = await serve(site, objects(rows));
  await expectAttributes(rows);
  await router.edit(objects([...rows].reverse()));
  await expectAttributes([...rows].reverse());
});

test('the sticky cookie is renamed, switched off and on again live', async () => {
  const site = await newSite();
  const web = service('web', ...(await site.pods('a', 'b')));
  const objects = (annotations: object) => [web, route('web', 'app.test', 'web', {}, { ...IN_TURN, ...annotations })];
  const router = await serve(site, objects({ [NAME]: 'My_cookie-1' }));
  const before = router.haproxies();
  const { pair, name, pod } = await cookieOf(site.client, 'app.test');
  const pods = (cookie: string) => tally(site.client, 'app.test', 6, { cookie });
  expect(name).toBe('My_cookie-1');
  expect(await pods(pair)).toEqual({ [pod]: 6 });
  expect(await pods(`x${pair}`)).toEqual({ a: 3, b: 3 });

  await router.edit(objects({ [NAME]: name, ...haproxy({ disable_cookies: 'true' }) }));
  expect((await site.client.get('app.test')).headers).not.toHaveProperty('set-cookie');
  expect(await pods(pair)).toEqual({ a: 3, b: 3 });
  expect((await echoOf(site.client, 'app.test', { cookie: pair })).headers.cookie).toEqual([pair]);

  await router.edit(objects({ [NAME]: 'other', ...haproxy({ disable_cookies: 'false' }) }));
  expect((await cookieOf(site.client, 'app.test')).name).toBe('other');
  expect(await pods(pair)).toEqual({ a: 3, b: 3 });
  expect(await pods(pair.replace(name, 'other'))).toEqual({ [pod]: 6 });
  expect(router.haproxies()).toEqual(before);
});

test("the pod gets every cookie but the router's, and may set its own", async () => {
  const site = await newSite();
  const objects = [
    service('web', ...(await site.pods('a', 'b'))),
    route('web', 'app.test', 'web', tls('edge', certificate('app')), { ...IN_TURN, [NAME]: 'sticky' }),
  ];
  const router = await serve(site, objects, { when: 'live' });
  const { pair, pod } = await cookieOf(site.https, 'app.test');

  await liveAndRestarted(router, async () => {
    for (const client of [site.https, site.https.with({ http2: true })]) {
      for (const [cookie, passed] of [
        [pair, undefined],
        [`${pair}; a=1`, 'a=1'],
        [`a=1; ${pair}`, 'a=1'],
        [`a="1,2"; ${pair}; b=%20\\1`, 'a="1,2"; b=%20\\1'],
        [`unsticky=1; sticky2=2; c=sticky=3; ${pair}`, 'unsticky=1; sticky2=2; c=sticky=3'],
      ]) {
        const echo = await echoOf(client, 'app.test', { cookie });
        expect([echo.name, echo.headers.cookie?.join('; ')], cookie).toEqual([pod, passed]);
      }
    }
    const { headers } = await site.https.get('app.test', replyWith({ 'set-cookie': ['a=1', 'b=2'] }));
    expect(headers['set-cookie']!.sort()).toEqual(['a=1', 'b=2', expect.stringMatching(/^sticky=/)]);
  });
});
