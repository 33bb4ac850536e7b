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

test("the stats port reads the example's HAProxy, and names its routes and pods", async () => {
  const site = await newSite(TEMPLATE);
  const pod = await site.pod('pod');
  const env = { STATS_PORT: '1936', STATS_USERNAME: 'user', STATS_PASSWORD: 'password' };
  await serve(site, [service('web', pod), route('web', 'app.test', 'web')], { env });
  await expectAnswers(site.client, { 'app.test/a': 'pod', 'app.test/b': 'pod' });
  const stats = site.client.with({ port: 1936 });
  const { body } = await stats.get('localhost/metrics', { authorization: `Basic ${btoa('user:password')}` });
  const labels = 'namespace="default",route="web"';
  expect(body).toContain(`haproxy_backend_http_responses_total{backend="http",${labels},code="2xx"} 2\n`);
  expect(body).toContain(`haproxy_server_up{${labels},pod="",server="127.0.0.1:${pod.port}",service="web"} 1\n`);
  expect([await stats.who('localhost/healthz'), await stats.who('localhost/healthz/ready')]).toEqual([200, 200]);
});
