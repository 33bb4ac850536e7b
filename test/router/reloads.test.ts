/** What takes a reload and what does not, as the router's own metrics tell it. */
import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { actions, haproxy, route, service, tls } from './manifests.ts';
import { serve } from './served.ts';
import { newSite, RUN } from './site.ts';

const PAGE = 'HTTP/1.0 503 Service Unavailable\n\n';

test('each reload is counted under its reason, and each process while it lives', async () => {
  const site = await newSite();
  site.host.write('503.http', `${PAGE}first`);
  site.host.write('password', 'secret\r\n');
  const objects: object[] = [service('web', await site.pod('pod'))];
  const router = await serve(site, objects, {
    args: RUN.replace(' --https-port 8443', ''),
    env: {
      ROUTER_LISTEN_ADDR: '127.0.0.1:1937',
      STATS_USERNAME: 'ops',
      STATS_PASSWORD_FILE: 'password',
      ROUTER_ERRORFILE_503: '503.http',
      ROUTER_BUF_SIZE: '16384',
    },
  });
  const stats = site.client.with({ port: 1937 });
  const metrics = async () =>
    (await stats.get('localhost/metrics', { authorization: `Basic ${btoa('ops:secret')}` })).body;
  const value = async (name: string) =>
    Number(new RegExp(`^fairlead_router_${name} (.+)`, 'm').exec(await metrics())?.[1]);
  const reasons = async () =>
    [...(await metrics()).matchAll(/^fairlead_router_reloads_total{reason="(.+)"} ([1-9].*)/gm)]
      .map(([, reason, count]) => `${reason} ${count}`)
      .sort();
  const expected: string[] = [];
  const reloadsFor = (reason: string) => {
    expected.push(`${reason} 1`);
    return expect.poll(reasons).toEqual(expected.toSorted());
  };
  const add = (name: string, spec: object, annotations?: object) => {
    objects.push(route(name, `${name}.test`, 'web', spec, annotations));
    return router.edit(objects);
  };

  await add('tuned', {}, haproxy({ balance: 'leastconn', timeout: '9s', 'rewrite-target': '/x' }));
  expect(await reasons()).toEqual([]);
  expect(await value('event_to_live_seconds_count')).toBeGreaterThan(0);

  const say = await site.client.websocket('tuned.test');
  await add('edge', tls('edge', certificate('edge.test')));
  await reloadsFor('https');
  expect(await value('haproxy_processes')).toBe(2);
  expect(await say('still')).toBe('pod:still');
  say.close();
  await expect.poll(() => value('haproxy_processes')).toBe(1);

  await add('first', actions([['X-Own', '1']]));
  await reloadsFor('shape');
  await add('second', actions([['X-Own', '1']]));
  await site.answers('second.test', 'pod');
  expect(await reasons()).toEqual(expected.toSorted());
  await add('third', actions([['X-Own', '1']]));
  await reloadsFor('pool');

  const bundle = Array.from({ length: 4 }, (_, i) =>
    certificate(`ca${i}`, { sans: Array.from({ length: 200 }, (_, j) => `name-${j}.example.com`) }),
  );
  const destinationCACertificate = [authority('root'), ...bundle].map(({ cert }) => cert).join('');
  await add('large', tls('reencrypt', undefined, { destinationCACertificate }));
  await reloadsFor('large-file');

  site.host.write('503.http', `${PAGE}second`);
  await reloadsFor('files');
  await expect.poll(() => value('haproxy_processes')).toBe(1);
  await router.restart();
  await reloadsFor('crash');
});

test('FAIRLEAD_RELOAD_INTERVAL holds back the next reload, but no live change and no restart', async () => {
  const site = await newSite();
  const web = service('web', await site.pod('pod'));
  const shaped = (name: string) => route(name, `${name}.test`, 'web', actions([['X-Name', name]]));
  const router = await serve(site, [web], { env: { FAIRLEAD_RELOAD_INTERVAL: '1h' } });
  await router.edit([web, shaped('one')]);
  await site.answers('one.test', 'pod');
  await router.edit([web, shaped('one'), shaped('two')]);
  await router.restart();
  await site.answers('two.test', 'pod');
  expect(router.stderr.match(/HAProxy is (reloaded|restarted)/g)).toEqual([
    'HAProxy is reloaded',
    'HAProxy is restarted',
  ]);
});
