import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SHOW_INFO } from '../../src/haproxy/commands.ts';
import { RuntimeSocket } from '../../src/haproxy/runtime.ts';
import { parseInfo } from '../../src/haproxy/stats.ts';
import { authority, certificate } from '../lab/pki.ts';
import { ask } from '../router/admin-socket.ts';
import { echoOf, expectAnswers, tally } from '../router/answers.ts';
import { actions, haproxy, labelled, route, service, tls } from '../router/manifests.ts';
import { EXAMPLE, MANAGED, processesOn, watchReloads } from '../router/proxies.ts';
import { serve } from '../router/served.ts';
import { isRunning, newSite, RUN } from '../router/site.ts';

const IN_TURN = haproxy({ balance: 'roundrobin' });
const plain = (name: string, to = 'a', annotations?: object) => route(name, `${name}.test`, to, {}, annotations);

async function started(flags = '', objects: object[] = []) {
  const site = await newSite(MANAGED);
  const pods = await site.pods('a', 'b', 'c');
  const services = pods.flatMap((pod) => service(pod.name, pod));
  const router = await serve(site, [services, ...objects], { args: RUN + flags });
  const [folder] = /^.*(?=\/conf\/)/.exec(
    readFileSync(`/proc/${router.haproxies()[0]}/cmdline`, 'utf8')
      .split('\0')
      .find((word) => word.endsWith('.config'))!,
  )!;
  /** Edits, and checks whether that took a reload. */
  async function edit(how: 'live' | 'reload', ...given: object[]) {
    const expectReloadOnlyWith = watchReloads(router);
    await router.edit([services, ...given]);
    expectReloadOnlyWith(how === 'reload' ? MANAGED : '');
  }
  return { site, pods, router, edit, folder, socket: path.join(folder, 'run/haproxy.sock') };
}

test('a pool gives out its slots, takes them back, and is filled again by the reload that its end causes', async () => {
  const { site, router, edit } = await started(' --blueprint-route-pool-size 2');
  await edit('live', plain('one'), plain('two', 'b'));
  await edit('live', plain('two', 'b'));
  await edit('live', plain('two', 'b'), plain('three', 'c'));
  await expectAnswers(site.client, { 'one.test': 503, 'two.test': 'b' });
  expect(await tally(site.client, 'three.test', 8)).toEqual({ c: 8 });

  await edit('reload', plain('one'), plain('two', 'b'), plain('three', 'c'));
  expect(router.stderr).toContain('default:one needs a reload: its pool has no free slot');
  await edit('live', plain('one'), plain('four', 'b'), plain('five', 'c'));
  await expectAnswers(site.client, { 'one.test': 'a', 'two.test': 503, 'four.test': 'b', 'five.test': 'c' });
});

test('a slot is not given out while a request of its last route is in it', async () => {
  const { site, pods, edit } = await started(' --blueprint-route-pool-size 1');
  await edit('live', plain('one'));
  const held = site.client.who('one.test/hold');
  await expect.poll(() => pods[0].held.length).toBe(1);
  await edit('live');
  await edit('reload', plain('two', 'b'));
  pods[0].release();
  expect(await held).toBe('a');
});

test("a route takes a blueprint's slot only if all that its backend has is equal", async () => {
  const header = actions([['X-Team', 'shop']]);
  const blueprint = (name: string, spec: object, annotations = {}) =>
    labelled(route(`plans/${name}`, '', 'none', spec, annotations), { pool: 'yes' });
  const blueprints = [
    blueprint('marked', header, { ...IN_TURN, 'router.openshift.io/pool-size': '1' }),
    blueprint('bad-key', tls('edge', certificate('x'), { key: 'none' })),
    blueprint('bad-ca', tls('reencrypt', undefined, { destinationCACertificate: 'none' })),
    route('plans/unlabelled', '', 'none', {}, IN_TURN),
  ];
  const { site, router, edit } = await started(
    ' --blueprint-route-namespace plans --blueprint-route-labels pool=yes',
    blueprints,
  );
  for (const name of ['bad-key', 'bad-ca'])
    expect(router.stderr).toMatch(new RegExp(`the blueprint \\W+${name}\\W+ is refused`));
  const marked = (name: string) => route(name, `${name}.test`, 'a', header, IN_TURN);

  await edit('live', blueprints, plain('bare'), marked('one'));
  expect((await echoOf(site.client, 'one.test')).headers['x-team']).toEqual(['shop']);
  expect((await echoOf(site.client, 'bare.test')).headers).not.toHaveProperty('x-team');
  await edit('reload', blueprints, marked('one'), marked('two'));
  await edit('reload', blueprints, plain('unmarked', 'a', IN_TURN));
  await edit('reload', plain('unmarked', 'a', IN_TURN));
  await edit('reload', marked('three'));
});

test("a blueprint's certificate and destination CA serve a new route with no reload", async () => {
  const [ca, own] = [authority('pods'), certificate('own')];
  const specs = { edge: tls('edge', own), secure: tls('reencrypt', undefined, { destinationCACertificate: ca.cert }) };
  const blueprints = Object.entries(specs).map(([name, spec]) => route(`plans/${name}`, '', 'none', spec));
  const { site, edit } = await started(' --blueprint-route-namespace plans', blueprints);
  await edit(
    'live',
    blueprints,
    service('good', await site.pod('good', { tls: certificate('good', { issuer: ca }) })),
    service('bad', await site.pod('bad', { tls: certificate('bad') })),
    route('edge', 'edge.test', 'a', specs.edge),
    ['good', 'bad'].map((name) => route(name, `${name}.test`, name, specs.secure)),
  );
  await site.presents('edge.test', own);
  await expectAnswers(site.https, { 'edge.test': 'a', 'good.test': 'good', 'bad.test': 503 });
});

test('servers come and go live, the others are weighed anew, and a cookie outlives the next reload', async () => {
  const split = route('app', 'app.test', 'left', { alternateBackends: [{ name: 'right' }] });
  const { site, pods, router, edit } = await started('', [split]);
  const [a, b, c] = pods;
  await edit('live', split, service('left', a), service('right', c));
  const endLoad = site.load('app.test', ['a', 'b', 'c']);
  await edit('live', split, service('left', b), service('right', c));
  await edit('live', split, service('left', b, a), service('right', c));
  expect(await endLoad()).toEqual([]);
  const counts = await tally(site.client, 'app.test', 80);
  for (const [name, share] of Object.entries({ a: 20, b: 20, c: 40 }))
    expect(Math.abs(counts[name] - share), name).toBeLessThan(8);

  const { echo, headers } = await site.client.get('app.test');
  const [cookie] = headers['set-cookie']![0].split(';');
  await router.restart();
  expect(await tally(site.client, 'app.test', 8, { cookie })).toEqual({ [echo!.name]: 8 });
});

test('a live change is in the files after the commit interval, and the replaced HAProxy ends', async () => {
  const { site, router, folder } = await started(' --commit-interval 300ms');
  const [first] = router.haproxies();
  await router.edit([service('a', await site.pod('a')), plain('new')]);
  await expect
    .poll(() => readFileSync(path.join(folder, 'conf/haproxy.config'), 'utf8'))
    .toContain('be_http:default:new');
  await expect.poll(() => processesOn(site.host)).not.toContain(first);
  expect(router.stderr).not.toContain('needs a reload');
  expect(await site.client.who('new.test')).toBe('a');

  await router.stop();
  await expect(site.client.who('new.test')).rejects.toThrow('ECONNREFUSED');
});

test('a command that HAProxy refuses, or a socket that has gone, gives a reload', async () => {
  const { site, router, edit, socket } = await started();
  await edit('live', plain('one'));
  await ask(site, 'clear map conf/os_http_be.map', socket);
  await edit('reload', plain('two', 'b'));
  expect(router.stderr).toMatch(/needs a reload: HAProxy answered .*del map/);

  rmSync(socket);
  await edit('reload', plain('three', 'c'));
  expect(router.stderr).toMatch(/needs a reload: .*ENOENT/);
  await expectAnswers(site.client, { 'one.test': 503, 'two.test': 503, 'three.test': 'c' });
});

/** A template of the old dialect. `servers` follows each backend's own. */
const oldTemplate = (conf: string, servers: string) => `
{{ define "${conf}/haproxy.config" }}
global
  stats socket unix@run/haproxy.sock level admin expose-fd listeners
  maxconn 100
defaults
  mode http
  timeout connect 5s
  timeout client 30s
  timeout server 30s
frontend public
  bind 127.0.0.1:8080
  use_backend %[base,map_reg(${conf}/os_http_be.map)]
{{ range $key, $route := .State }}
backend {{ genBackendNamePrefix $route.TLSTermination }}:{{ $key }}
  balance roundrobin
  cookie {{ $route.RoutingKeyName }} insert indirect nocache dynamic
{{ range $service, $weight := $route.ServiceUnitNames }}{{ range endpointsForAlias $route (index $.ServiceUnits $service) }}
  server {{ .ID }} {{ .IP }}:{{ .Port }} cookie {{ .IdHash }} weight {{ $weight }}{{ if gt $route.ActiveEndpoints 1 }} check{{ end }}
{{ end }}{{ end }}
{{ with $.DynamicConfigManager }}${servers}{{ end }}
{{ end }}{{ end }}
{{ define "${conf}/os_http_be.map" }}{{ range generateHAProxyMap . }}{{ . }}
{{ end }}{{ end }}`;

async function startedOld(servers: string) {
  const site = await newSite(MANAGED);
  const [pods, home] = [await site.pods('a', 'b', 'c', 'd'), site.host.stateDir];
  const template = site.host.write('old.template', oldTemplate(`${home}/conf`, servers));
  const script = site.host.write('reload', `#!/bin/sh\ncd .. && exec ${EXAMPLE}/reload-haproxy\n`);
  await site.host.sh('chmod +x reload');
  const args = `${RUN} --template ${template} --reload ${script} --working-dir ${home}/router --max-dynamic-servers 2`;
  const objects = (names: string) => [
    plain('app', 'web'),
    service('web', ...pods.filter(({ name }) => names.includes(name))),
  ];
  const router = await serve(site, objects('a'), { args });
  async function scale(how: 'live' | 'reload', names: string) {
    const expectReloadOnlyWith = watchReloads(router);
    await router.edit(objects(names));
    expectReloadOnlyWith(how === 'reload' ? MANAGED : '');
    expect(
      Object.keys(await tally(site.client, 'app.test', 8))
        .sort()
        .join(''),
    ).toBe(names);
  }
  return { site, router, scale, socket: `${home}/run/haproxy.sock` };
}

test.for([
  [
    'server-template',
    'server-template {{ .ServerTemplateName $key }}- 1-{{ .ServerTemplateSize $key }} 127.0.0.1:1 check disabled',
  ],
  [
    'server',
    '{{ range .GenerateDynamicServerNames $key }}\n  server {{ . }} 127.0.0.1:1 weight 0 check disabled{{ end }}',
  ],
])("an old template's spare servers, declared by %s, take endpoints until they run out", async ([, servers]) => {
  const { site, router, scale } = await startedOld(servers);
  await scale('live', 'abc');
  await scale('live', 'c');
  await scale('live', 'cd');
  const { echo, headers } = await site.client.get('app.test');
  expect(await tally(site.client, 'app.test', 4, { cookie: headers['set-cookie']![0].split(';')[0] })).toEqual({
    [echo!.name]: 4,
  });
  await scale('reload', 'abcd');
  expect(router.stderr).toContain('its backend has no spare server left');
});

test('a pod that was alone, and so unchecked, is checked once it has company, and keeps its cookie', async () => {
  const { site, scale, socket } = await startedOld('');
  const [cookie] = (await site.client.get('app.test')).headers['set-cookie']![0].split(';');
  await scale('live', 'ab');
  await scale('live', 'abc');
  expect(await tally(site.client, 'app.test', 4, { cookie })).toEqual({ a: 4 });
  expect((await ask(site, 'show stat be_http:default:app 4 -1', socket)).match(/,UP,1,/g)).toHaveLength(3);
  await scale('live', 'b');
});

// Both processes accept on one admin socket until the old one has acted on its signal, which takes long on a busy machine.
test('a change just after a reload is not lost in the process that is being replaced', async () => {
  const site = await newSite(MANAGED);
  const slowHandover = `#!/bin/sh
    [ -e slow ] || exec "${process.env.FAIRLEAD_HAPROXY ?? 'haproxy'}" "$@"
    rm slow
    "${process.env.FAIRLEAD_HAPROXY ?? 'haproxy'}" $(echo "$@" | sed 's/ -sf .*//') && kill -STOP $(cat run/haproxy.pid)`;
  const wrapper = site.host.write('haproxy', slowHandover);
  chmodSync(wrapper, 0o755);
  const objects = [service('a', await site.pod('a'))];
  const router = await site.run([...objects, plain('app')], `${RUN} --working-dir ${site.host.stateDir}/work`, {
    FAIRLEAD_HAPROXY: wrapper,
  });
  const [old] = router.haproxies();
  const toOld = new RuntimeSocket(`${site.host.stateDir}/work/run/haproxy.sock`);
  onTestFinished(() => toOld.close());
  const connections = async () => Number(parseInfo((await toOld.run([SHOW_INFO]))[0]).CumReq);
  await connections();

  const slow = site.host.write('state/work/slow', '');
  objects.push(plain('reloaded', 'a', IN_TURN));
  site.write([...objects, plain('app')]);
  await router.printed('the proxy is reloaded');
  expect(existsSync(slow)).toBe(false);
  const before = await connections();
  site.write([...objects, route('app', 'moved.test', 'a')]);
  await expect.poll(connections).toBeGreaterThan(before);

  const expectReloadOnlyWith = watchReloads(router);
  process.kill(router.haproxies()[0], 'SIGCONT');
  toOld.close();
  process.kill(old, 'SIGUSR1');
  await expect.poll(() => isRunning(old)).toBe(false);
  await site.answers('moved.test', 'a');
  expectReloadOnlyWith();
});
