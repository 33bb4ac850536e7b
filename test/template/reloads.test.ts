/** A template and a script that drive no proxy: what is written, when the script runs, and what a failure leaves. */
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSocket } from 'node:net';
import path from 'node:path';
import { expect, test } from 'vitest';
import { authority, certificate } from '../lab/pki.ts';
import { ingress, route, rule, service, tls } from '../router/manifests.ts';
import { isRunning, newSite, RUN } from '../router/site.ts';

const HOSTS = `{{ define "conf/hosts" }}{{ range .State }}{{ if index .Annotations "break" }}{{ index .Host 999 }}{{ end }}{{ .Host }}{{ .Path }} {{ end }}{{ end }}`;
const SCRIPT = `#!/bin/sh
if [ -e hang ]; then sleep 1000 & echo $! > sleeper; wait; fi
if grep -q refused conf/hosts; then echo "no such host" >&2; exit 3; fi
echo "\${ROUTER_SHUTDOWN:+shutdown }$(cat conf/hosts)" >> runs
`;
const LOGIN = { STATS_USERNAME: 'user', STATS_PASSWORD: 'password' };

async function siteWith(objects: object[], flags = '--interval 0s', template = HOSTS, env = {}) {
  const site = await newSite();
  const { host } = site;
  const inWork = (name: string) => path.join(host.dir, 'work', name);
  host.write('template', template.replaceAll('DIR', host.dir));
  host.write('reload', SCRIPT);
  chmodSync(path.join(host.dir, 'reload'), 0o755);
  site.write(objects);
  const args = `${RUN} --template template --reload reload --working-dir work --stats-port 1936 ${flags}`;
  const fairlead = host.startFairlead(args, { env: { ...LOGIN, ...env } });
  await fairlead.printed('ready: ');
  const stats = site.client.with({ port: 1936 });
  const read = (name: string) => readFileSync(inWork(name), 'utf8');
  return {
    ...{ ...site, fairlead, inWork, read },
    runs: () => read('runs').split('\n').slice(0, -1),
    isReady: async () => (await stats.get('localhost/healthz/ready')).status === 200,
    async metric(name: string) {
      const { body } = await stats.get('localhost/metrics', { authorization: `Basic ${btoa('user:password')}` });
      return Number(new RegExp(`^${name} (\\S+)$`, 'm').exec(body)?.[1]);
    },
    async standInForProxy() {
      const server = createServer((_, response) => response.end());
      (await site.sockets.listen({ host: '127.0.0.1', port: 8080 })).on('connection', (socket) =>
        server.emit('connection', socket),
      );
    },
  };
}

const first = route('a', 'a.test', 'web');

test('the script runs at the start, for a change of the files alone, and at the stop', async () => {
  const { write, runs, fairlead } = await siteWith([first]);
  write([first, service('unused', { address: '127.0.0.1', port: 1 }), route('a2', 'a.test', 'web')]);
  await fairlead.printed('Route default/a2 is refused');
  write([first, route('b', 'b.test/x', 'web')]);
  await fairlead.printed('Route default/b is admitted');
  expect((await fairlead.stop()).status).toBe(0);
  expect(runs()).toEqual(['a.test ', 'a.test b.test/x ', 'shutdown a.test b.test/x ']);
});

test('the changes within an interval share one reload, and none is reported before it', async () => {
  const { write, runs, fairlead } = await siteWith([first], '--interval 1h');
  // A refused route needs no reload, so its line shows that the edit was read.
  write([first, route('b', 'b.test', 'web'), route('late', 'a.test', 'web')]);
  await fairlead.printed('Route default/late is refused');
  expect(fairlead.stderr).not.toContain('default/b is admitted');
  expect(runs()).toEqual(['a.test ']);
});

test.for([
  ['render', route('b', 'b.test', 'web', {}, { break: 'yes' }), /template:1: .*index/],
  [
    'reload',
    route('b', 'refused.test', 'web', tls('edge', certificate('b'))),
    /reload exited with status 3: no such host/,
  ],
] as const)(
  'a failed %s keeps the last good files, is retried, and shows in metrics and readiness',
  async ([, bad, message]) => {
    const { write, read, inWork, fairlead, isReady, metric, standInForProxy } = await siteWith([first]);
    await standInForProxy();
    expect([await isReady(), await metric('template_router_reload_failure')]).toEqual([true, 0]);

    write([first, bad]);
    await expect.poll(() => fairlead.stderr.split('The last good files stay').length).toBeGreaterThan(2);
    expect(fairlead.stderr).toMatch(message);
    expect([await isReady(), await metric('template_router_reload_failure')]).toEqual([false, 1]);
    await expect
      .poll(() => [read('conf/hosts'), readdirSync(inWork('router/certs'))])
      .toEqual(['a.test ', ['default.pem']]);
    expect(fairlead.stderr).not.toContain('default/b is admitted');

    write([first, route('b', 'b.test', 'web')]);
    await fairlead.printed('Route default/b is admitted');
    expect([read('conf/hosts'), await isReady(), await metric('template_router_reload_failure')]).toEqual([
      'a.test b.test ',
      true,
      0,
    ]);
  },
);

test('a script that hangs is ended with its children, and the reload is tried again with no further change', async () => {
  const { host, write, read, inWork, fairlead } = await siteWith([first], '--interval 0s --reload-timeout 1s');
  host.write('work/hang', '');
  write([first, route('b', 'b.test', 'web')]);
  await fairlead.printed('did not end within 1000 ms');
  rmSync(inWork('hang'));
  await fairlead.printed('Route default/b is admitted');
  expect(isRunning(Number(read('sleeper')))).toBe(false);
});

test('a first reload that fails leaves the router running and unready', async () => {
  const { write, fairlead, isReady, standInForProxy } = await siteWith([route('a', 'refused.test', 'web')]);
  await standInForProxy();
  expect(await isReady()).toBe(false);
  write([first]);
  await fairlead.printed('Route default/a is admitted');
  expect(await isReady()).toBe(true);
});

test("keys are for the router's user alone, and go with their routes", async () => {
  const [own, ca] = [certificate('a'), authority('ca')];
  const secure = route('a', 'a.test', 'web', tls('reencrypt', own, { destinationCACertificate: ca.cert }));
  const { write, read, inWork, fairlead } = await siteWith([secure]);
  expect([read('router/certs/default:a.pem'), read('router/cacerts/default:a.pem')]).toEqual([
    own.key + own.cert,
    ca.cert,
  ]);
  const modeOf = (name: string) => statSync(inWork(name)).mode & 0o077;
  expect(['router/certs/default:a.pem', 'router/certs/default.pem'].map(modeOf)).toEqual([0, 0]);
  write([route('b', 'b.test', 'web')]);
  await fairlead.printed('Route default/a is removed');
  expect([readdirSync(inWork('router/certs')), readdirSync(inWork('router/cacerts'))]).toEqual([['default.pem'], []]);
});

test("an old template's files go to their absolute names, and it gets the old names of servers and folders", async () => {
  const template = `{{ define "DIR/work/conf/hosts" }}{{ .DefaultCertificate }} {{ range .PeerEndpoints }}{{ .ID }}{{ end }}{{ end }}`;
  const objects = [first, service('infra/router', { address: '::1', port: 80 })];
  const env = { ROUTER_SERVICE_NAMESPACE: 'infra', ROUTER_SERVICE_NAME: 'router' };
  const { read, inWork } = await siteWith(objects, '--interval 0s', template, env);
  expect(read('conf/hosts')).toBe(`${inWork('certs/default.pem')} ept:router:::1:80`);
  expect(existsSync(inWork('certs/default.pem'))).toBe(true);
});

test("each of an Ingress's paths is a route, and a rule with no host is left out with a warning", async () => {
  const web = ingress('web', [rule('a.test/x', 'web', 'Exact'), rule('b.test', 'web'), rule('/any', 'web')]);
  const { read, fairlead } = await siteWith([service('web'), web]);
  expect(read('conf/hosts').trim().split(' ').sort()).toEqual(['a.test/x', 'b.test']);
  expect(fairlead.stderr).toMatch(/Ingress default\/web \(prefix \/any\) is left out/);
});

test("with a master socket, HAProxy's answer decides whether the reload worked", async () => {
  const answers = ['Success=1\n--\n', 'Success=0\n--\nbad config\n', 'Success=1\n--\n'];
  const asked: string[] = [];
  const { host } = await newSite();
  const file = path.join(host.dir, 'master.sock');
  const master = createSocket({ allowHalfOpen: true }, (socket) =>
    socket.once('data', (line) => socket.end(answers[asked.push(String(line)) - 1])),
  ).listen(file);
  const { write, inWork, fairlead } = await siteWith([first], '--interval 0s', HOSTS, {
    ROUTER_HAPROXY_ADMIN_UNIX_SOCKET: file,
  });
  write([first, route('b', 'b.test', 'web')]);
  await fairlead.printed('Route default/b is admitted');
  master.close();
  expect(fairlead.stderr).toContain('bad config');
  expect([asked, existsSync(inWork('runs'))]).toEqual([['reload\n', 'reload\n', 'reload\n'], false]);
});
