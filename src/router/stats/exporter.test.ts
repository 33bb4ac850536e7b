import { expect, test } from 'vitest';
import { createLogger } from '../../telemetry/log.ts';
import type { Certificate, ServedRoute } from '../model.ts';
import type { Figures, ProxyView, RouteFigures } from '../observation.ts';
import { Exporter } from './exporter.ts';

const log = createLogger({ level: 'error', format: 'json', write: () => {} });
const SERVER = { address: '2001:db8::1', port: 80, pod: 'p"\\\n', service: 'web' };

function row(name: string, path: string, figures: Figures) {
  const route = { namespace: 'shop', name, host: 'a.example.com', path, match: 'prefix' } as ServedRoute;
  return { route, figures, servers: [{ server: SERVER, figures }] } as unknown as RouteFigures;
}

async function scrape(exporter: Exporter, routes: RouteFigures[] | Error) {
  const reading = {
    info: {},
    frontends: new Map(),
    otherBackends: new Map(),
    routes,
    serverCount: 1,
    unreadableRows: 0,
  };
  const read = () => (routes instanceof Error ? Promise.reject(routes) : Promise.resolve(reading));
  const proxy = { routes: new Map(), read } as unknown as ProxyView;
  return Buffer.concat(await exporter.scrape(proxy, { notAfter: 5000 } as Certificate)).toString();
}

test('the routes of one object are one series, whose total does not fall when one of them goes', async () => {
  const exporter = new Exporter(500, log);
  const labels = '{backend="http",namespace="shop",route="web"}';
  const both = [row('web', '/a', { stot: 3, rtime: 10, up: 1 }), row('web', '/b', { stot: 1, rtime: 50, up: 0 })];
  const text = await scrape(exporter, both);
  expect(text).toContain(`haproxy_backend_connections_total${labels} 4\n`);
  expect(text).toContain(`haproxy_backend_http_average_response_latency_milliseconds${labels} 20\n`);
  expect(text).toContain(`haproxy_backend_up${labels} 0\n`);
  expect(text).toContain(String.raw`pod="p\"\\\n",server="[2001:db8::1]:80",service="web"} 4`);
  expect(await scrape(exporter, new Error('no answer'))).toContain('\nhaproxy_up 0\n');
  for (const stot of [2, 3]) {
    expect(await scrape(exporter, [row('web', '/b', { stot })])).toContain(`connections_total${labels} ${3 + stot}\n`);
  }
});

test('many routes leave the event loop turns, and each family one heading', async () => {
  const routes = Array.from({ length: 10_000 }, (_, i) => row(`r${i}`, '/', { stot: i }));
  let turns = 0;
  let timer = setImmediate(function count() {
    turns++;
    timer = setImmediate(count);
  });
  const text = await scrape(new Exporter(500, log), routes);
  clearImmediate(timer);
  expect(turns).toBeGreaterThan(20);
  expect(text.match(/^haproxy_backend_connections_total/gm)).toHaveLength(10_000);
  expect(text.match(/^# TYPE haproxy_backend_connections_total counter$/gm)).toHaveLength(1);
});
