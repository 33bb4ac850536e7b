import { expect, test } from 'vitest';
import { expectAnswers } from '../router/answers.ts';
import { haproxy, route, service } from '../router/manifests.ts';
import { TEMPLATE } from '../router/proxies.ts';
import { RUN_EVERYWHERE, serve } from '../router/served.ts';
import { newSite } from '../router/site.ts';

test("no annotation's text gets into the example's configuration, and a malformed allowlist admits nobody", async () => {
  const site = await newSite(TEMPLATE);
  const keys = [
    ...Object.keys(haproxy({ balance: '', timeout: '', hsts_header: '', disable_cookies: '' })),
    'router.openshift.io/cookie_name',
    'fairlead.io/destination-server-name',
  ];
  const texts = ['source\n  http-request deny', "max-age=1' '", '"$HOME', '#', '\\', '99999999999d', '%[src]'];
  const odd = texts.map((text, i) =>
    route(`odd${i}`, `odd${i}.test`, 'web', {}, Object.fromEntries(keys.map((key) => [key, text]))),
  );
  const lists = { open: ' 192.0.2.0/24 x 127.0.0.1 ', other: '192.0.2.0/24', commas: '127.0.0.1,::1', blank: ' ' };
  const guarded = Object.entries(lists).map(([name, ip_allowlist]) =>
    route(name, `${name}.test`, 'web', {}, haproxy({ ip_allowlist })),
  );
  const router = await serve(site, [service('web', await site.pod('pod')), odd, guarded], { args: RUN_EVERYWHERE });

  await expectAnswers(site.client, Object.fromEntries(texts.map((_, i) => [`odd${i}.test`, 'pod'])));
  await expectAnswers(site.client, {
    'open.test': 'pod',
    'other.test': 'closed',
    'commas.test': 'closed',
    'blank.test': 'closed',
  });
  expect((await site.client.get('any.test/_______internal_router_healthz')).status).toBe(200);
  expect(router.stderr).not.toContain('"error"');
});
