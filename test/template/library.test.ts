import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  newFakeTemplateRouter,
  newTemplatePlugin,
  TemplatePlugin,
  type ConfigManager,
  type ServiceLookup,
  type TemplatePluginConfig,
} from '../../src/router/template/index.ts';
import { bareHost } from '../lab/host.ts';
import { authority, certificate } from '../lab/pki.ts';
import { route, tls, WILDCARD } from '../router/manifests.ts';
import { endpoints, installLibrary } from './library-project.ts';

const ROUTES = `{{ range $key, $route := .State }}{{ $key }}={{ .Host }}{{ range .EndpointTable }}{{ range . }},{{ .IP }}:{{ .Port }}{{ end }}{{ end }};{{ end }}`;
/** It notes what each reload finds, and fails while a file says so. */
const SCRIPT = `#!/bin/sh
[ "$ROUTER_SHUTDOWN" ] && exec echo shutdown >>reloads
[ -e ../broken ] && echo 'line 3 is wrong' && exit 1
echo "$(cat out.conf)" >>reloads`;

const pod = (address: string, protocol?: string) => ({ address, port: 80, protocol });
const web = route('shop/web', 'shop.test', 'web');
const [first, second] = [certificate('first.test'), certificate('second.test')];

function project(body = ROUTES, script = SCRIPT) {
  const dir = mkdtempSync(path.join(tmpdir(), 'fairlead-library-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  function write(name: string, text: string) {
    mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    writeFileSync(path.join(dir, name), text, { mode: 0o755 });
    return path.join(dir, name);
  }
  const workingDir = path.join(dir, 'work');
  const read = (name = 'out.conf') => readFileSync(path.resolve(workingDir, name), 'utf8');
  const logged: string[] = [];
  const note = (message: string) => void logged.push(message);
  const base = {
    workingDir,
    templatePath: write('template', `{{ define "out.conf" }}${body}{{ end }}`),
    reloadScriptPath: write('reload', script),
    reloadInterval: 0,
    defaultCertificate: first.pem,
    log: { info: () => {}, warn: note, error: note },
  };
  function start(config: Partial<TemplatePluginConfig> = {}, lookup?: ServiceLookup) {
    const plugin = newTemplatePlugin({ ...base, ...config }, lookup);
    onTestFinished(() => plugin.stop());
    return plugin;
  }
  const reloads = () => (existsSync(path.join(workingDir, 'reloads')) ? read('reloads').split('\n').slice(0, -1) : []);
  return { ...base, dir, write, read, reloads, logged, start };
}

/** A user's own ConfigManager, which notes its calls. It can do nothing for a host that begins with `hard`. */
function noting() {
  const calls: string[] = [];
  const note = (...words: unknown[]) => void calls.push(words.join(' '));
  const addresses = (list: readonly { ip: string }[]) => `[${list.map(({ ip }) => ip)}]`;
  const manager: ConfigManager = {
    initialize: (router, certPath) => note('initialize', router.syncedAtLeastOnce(), path.basename(certPath)),
    addBlueprint: () => note('addBlueprint'),
    removeBlueprint: () => note('removeBlueprint'),
    register: (id) => note('register', id),
    async addRoute(id, _, { spec }) {
      note('addRoute', id);
      if (spec.host!.startsWith('hard')) throw new Error('no room');
    },
    removeRoute: (id) => note('removeRoute', id),
    replaceRouteEndpoints: (id, old, now, weight) => note('replace', id, addresses(old), addresses(now), weight),
    removeRouteEndpoints: (id, old) => note('removeEndpoints', id, addresses(old)),
    notify: (event) => note(event),
    serverTemplateName: (id) => `spare-of-${id}`,
    serverTemplateSize: () => '2',
    generateDynamicServerNames: () => ['spare-1', 'spare-2'],
    close: () => note('close'),
  };
  return { manager, note, taken: () => calls.splice(0) };
}

describe('the handlers', () => {
  test('events reach the files at a commit, and a commit with no change reloads nothing', async () => {
    const { start, reloads } = project();
    const plugin = start();
    plugin.handleRoute('ADDED', web);
    plugin.handleEndpoints('ADDED', endpoints('shop/web', pod('10.0.0.1'), pod('2001:db8::1')));
    expect([plugin.router.syncedAtLeastOnce(), plugin.router.state.get('shop:web')?.status]).toEqual([false, '']);
    await plugin.commit();
    expect([plugin.router.syncedAtLeastOnce(), plugin.router.state.get('shop:web')?.status]).toEqual([true, 'saved']);

    plugin.handleRoute('MODIFIED', web);
    plugin.handleNode('ADDED', { metadata: { name: 'node-1' } });
    await plugin.commit();
    plugin.handleRoute('MODIFIED', route('shop/web', 'new.test', 'web'));
    plugin.handleEndpoints('DELETED', endpoints('shop/web'));
    await plugin.commit();
    plugin.handleRoute('DELETED', web);
    await plugin.commit();
    expect(reloads()).toEqual(['shop:web=shop.test,10.0.0.1:80,[2001:db8::1]:80;', 'shop:web=new.test;', '']);
    expect(plugin.router.findServiceUnit('shop/web')).toBeUndefined();
  });

  test('handleNamespaces drops the routes and Services of all others, and frees their hosts', async () => {
    const { start, read } = project();
    const plugin = start();
    const late = route('blog/web', 'shop.test', 'web');
    plugin.handleRoute('ADDED', { ...web, metadata: { ...web.metadata, creationTimestamp: '2020-01-01T00:00:00Z' } });
    plugin.handleRoute('ADDED', { ...late, metadata: { ...late.metadata, creationTimestamp: new Date('2021-01-01') } });
    plugin.handleEndpoints('ADDED', endpoints('shop/web', pod('10.0.0.1')));
    expect(plugin.router.refusalOf(late)).toContain('HostAlreadyClaimed');

    plugin.handleNamespaces(new Set(['blog']));
    await plugin.commit();
    expect([read(), [...plugin.router.serviceUnits.keys()]]).toEqual(['blog:web=shop.test;', ['blog/web']]);
    plugin.handleNamespaces([]);
    await plugin.commit();
    expect(read()).toBe('');
  });

  test('a bad route is logged and fails alone, and a bad Endpoints or event type throws', async () => {
    const { start, read, logged } = project();
    const plugin = start();
    plugin.handleRoute('ADDED', web);
    plugin.handleRoute('ADDED', route('shop/bad', 'bad.test', 'web', { path: 'no-slash' }));
    expect(() => plugin.handleEndpoints('ADDED', endpoints('shop/web', pod('nowhere')))).toThrow(
      'shop/web is malformed',
    );
    expect(() => plugin.handleRoute('Added' as never, web)).toThrow('must be one of ADDED, MODIFIED, DELETED');
    await plugin.commit();
    expect([read(), logged]).toEqual([
      'shop:web=shop.test;',
      [expect.stringMatching(/shop\/bad is refused.*spec.path/)],
    ]);
  });

  test("a user's own lookup leads an idled Service to its cluster IP", async () => {
    const { start, read } = project();
    const spec = { clusterIP: '10.96.0.7', ports: [{ port: 8080 }] };
    const plugin = start({}, { lookupService: ({ metadata }) => ({ metadata: { name: metadata.name }, spec }) });
    const annotations = { 'idling.alpha.openshift.io/idled-at': '2026-01-01T00:00:00Z' };
    plugin.handleRoute('ADDED', web);
    plugin.handleEndpoints('ADDED', { metadata: { namespace: 'shop', name: 'web', annotations } });
    await plugin.commit();
    expect(read()).toBe('shop:web=shop.test,10.96.0.7:8080;');
  });
});

describe('the configuration', () => {
  const UNITS = '{{ range .ServiceUnits }}{{ range .EndpointTable }}{{ .IP }} {{ end }}{{ end }}';
  const ID = '{{ range .ServiceUnits }}{{ range .EndpointTable }}{{ .ID }}{{ end }}{{ end }}';

  test.each<[Partial<TemplatePluginConfig>, string, string, string]>([
    [{ statsPort: 1936 }, '{{ .StatsPort }}', '0', '1936'],
    [{ statsUsername: 'admin' }, '{{ .StatsUser }}', '', 'admin'],
    [{ statsPassword: 'secret' }, '{{ .StatsPassword }}', '', 'secret'],
    [{ includeUDP: true }, UNITS, '10.0.0.1 ', '10.0.0.1 10.0.0.2 '],
    [{ allowWildcardRoutes: true }, '{{ range .State }}{{ .IsWildcard }}{{ end }}', '', 'true'],
    [
      { peerService: { namespace: 'shop', name: 'web' } },
      '{{ range .PeerEndpoints }}{{ .IP }}{{ end }}',
      '',
      '10.0.0.1',
    ],
    [{ maxConnections: '500' }, '{{ env "ROUTER_MAX_CONNECTIONS" }}', '', '500'],
    [{ ciphers: 'modern' }, '{{ env "ROUTER_CIPHERS" }}', '', 'modern'],
    [{ strictSNI: true }, '{{ isTrue (env "ROUTER_STRICT_SNI") }}', 'false', 'true'],
    [{ env: { PATH: '/usr/bin:/bin', OWN: 'mine' } }, '{{ env "OWN" }}', '', 'mine'],
    [{ dialect: 'old' }, ID, 'ept:web:http:10.0.0.1:80', 'ept:web:10.0.0.1:80'],
  ])('%j reaches the template', async (config, body, without, withIt) => {
    const outputs = [{}, config].map(async (each) => {
      const { start, read } = project(body);
      const plugin = start(each);
      plugin.handleRoute('ADDED', route('shop/wild', 'any.shop.test', 'web', WILDCARD));
      plugin.handleEndpoints('ADDED', endpoints('shop/web', pod('10.0.0.1'), pod('10.0.0.2', 'UDP')));
      await plugin.commit();
      return read();
    });
    expect(await Promise.all(outputs)).toEqual([without, withIt]);
  });

  test('the script runs in the working folder with the variables, and a file with the password is private', async () => {
    const script = '#!/bin/sh\necho "$PWD $# $OWN $ROUTER_MAX_CONNECTIONS $ROUTER_CIPHERS $ROUTER_STRICT_SNI" >seen';
    const { start, read, workingDir } = project('{{ .WorkingDir }} {{ .StatsPassword }}', script);
    await start({
      env: { OWN: 'mine' },
      maxConnections: 9,
      ciphers: 'old',
      strictSNI: true,
      statsPassword: 'secret',
    }).commit();
    expect([read(), read('seen')]).toEqual([`${workingDir} secret`, `${workingDir} 0 mine 9 old true\n`]);
    expect(statSync(path.join(workingDir, 'out.conf')).mode & 0o777).toBe(0o600);
  });

  test('the default certificate is the text, else the path, else the folder, else a new one', async () => {
    const third = certificate('third.test');
    async function chosen(...fields: string[]) {
      const { start, read, write } = project('{{ .DefaultCertificate }}');
      write('tls/tls.key', third.key);
      const all = {
        defaultCertificate: first.pem,
        defaultCertificatePath: write('second.pem', second.pem),
        defaultCertificateDir: path.dirname(write('tls/tls.crt', third.cert)),
      };
      await start({ ...all, ...Object.fromEntries(fields.map((field) => [field, undefined])) }).commit();
      expect(read(read())).toContain('PRIVATE KEY');
      return [first, second, third].find(({ cert }) => read(read()).includes(cert.trim()))?.name;
    }
    expect(await chosen()).toBe('first.test');
    expect(await chosen('defaultCertificate')).toBe('second.test');
    expect(await chosen('defaultCertificate', 'defaultCertificatePath')).toBe('third.test');
    expect(await chosen('defaultCertificate', 'defaultCertificatePath', 'defaultCertificateDir')).toBeUndefined();
  });

  test("the default certificate's file is followed, with no commit", async () => {
    const { start, read, write, reloads } = project('{{ .DefaultCertificate }}');
    await start({ defaultCertificate: undefined, defaultCertificatePath: write('own.pem', first.pem) }).commit();
    write('own.pem', second.pem);
    await expect.poll(reloads).toHaveLength(2);
    expect(read(read())).toContain(second.cert.trim());
  });

  test('a re-encrypt route with no CA needs the default one', async () => {
    const { start, read, write } = project(
      '{{ .DefaultDestinationCA }} {{ range .State }}{{ .VerifyServiceHostname }}{{ end }}',
    );
    const secure = route('shop/web', 'shop.test', 'web', tls('reencrypt'));
    const defaultDestinationCAPath = write('ca.pem', authority('cluster').cert);
    const [without, plugin] = [start(), start({ defaultDestinationCAPath })];
    for (const each of [without, plugin]) each.handleRoute('ADDED', secure);
    await plugin.commit();
    expect([without.router.hasRoute(secure), read()]).toEqual([false, `${defaultDestinationCAPath} true`]);
  });

  test('with bindPortsAfterSync the proxy starts unbound, and the first commit binds it without waiting', async () => {
    const [early, usual] = [project('{{ .BindPorts }}'), project('{{ .BindPorts }}')];
    const plugins = [early.start({ bindPortsAfterSync: true, reloadInterval: 3_600_000 }), usual.start()];
    await expect.poll(early.reloads).toEqual(['false']);
    for (const plugin of plugins) await plugin.commit();
    expect([early.reloads(), usual.reloads()]).toEqual([['false', 'true'], ['true']]);
  });

  test('commits within the reload interval wait, and share one reload', async () => {
    const [slow, quick] = [project('{{ len .State }}'), project('{{ len .State }}')];
    const plugins = [slow.start({ reloadInterval: 3_600_000 }), quick.start({ reloadInterval: 300 })];
    await Promise.all(plugins.map((plugin) => plugin.commit()));
    const [waiting, shared] = plugins.map((plugin) =>
      Promise.all(
        ['a', 'b', 'c'].map((name) => {
          plugin.handleRoute('ADDED', route(name, `${name}.test`, 'web'));
          return plugin.commit();
        }),
      ),
    );
    await shared;
    expect([slow.reloads(), quick.reloads()]).toEqual([['0'], ['0', '3']]);
    await Promise.all([expect(waiting).rejects.toThrow('the router has stopped'), plugins[0]!.stop()]);
  });

  test('a script that outlasts reloadTimeout is ended', async () => {
    const { start } = project(ROUTES, '#!/bin/sh\n[ "$ROUTER_SHUTDOWN" ] || sleep 1000');
    await expect(start({ reloadTimeout: 1000 }).commit()).rejects.toThrow('did not end within 1000 ms');
  });

  test('a template or a script that cannot be used is refused at once', () => {
    const { start, write, reloadScriptPath } = project();
    expect(() => start({ templatePath: write('bad', '\n{{ nonsense }}') })).toThrow(/bad:2: .*nonsense/);
    expect(() => start({ templatePath: '/nowhere/template' })).toThrow('/nowhere/template');
    chmodSync(reloadScriptPath, 0o644);
    expect(() => start()).toThrow(reloadScriptPath);
  });
});

describe('reloads', () => {
  test("a user's ConfigManager gets the changes, and a reload happens only for one that it refuses", async () => {
    const { manager, note, taken } = noting();
    const body = `{{ range $key, $_ := .State }}{{ with $.DynamicConfigManager }}
      {{- .ServerTemplateName $key }} {{ .ServerTemplateSize $key }} {{ .GenerateDynamicServerNames $key }};{{ end }}{{ end }}`;
    const { start, read, reloads } = project(body);
    const reloadCallbacks = [async () => note('callback', read().length > 0, reloads().length)];
    const plugin = start({ dynamicConfigManager: manager, reloadCallbacks });
    plugin.handleRoute('ADDED', web);
    await plugin.commit();
    expect(taken()).toEqual([
      'initialize false default.pem',
      'reload-start',
      'register shop:web',
      'callback true 0',
      'reload-end',
    ]);
    expect(read()).toBe('spare-of-shop:web 2 [spare-1 spare-2];');

    const step = async (change: () => void) => (change(), await plugin.commit(), taken());
    const pods = (...addresses: string[]) =>
      plugin.handleEndpoints('MODIFIED', endpoints('shop/web', ...addresses.map((each) => pod(each))));
    const easy = route('shop/easy', 'easy.test', 'other');
    expect(await step(() => pods('10.0.0.1'))).toEqual(['replace shop:web [] [10.0.0.1] 1']);
    expect(await step(() => pods('10.0.0.2'))).toEqual(['replace shop:web [10.0.0.1] [10.0.0.2] 1']);
    expect(await step(() => pods())).toEqual(['removeEndpoints shop:web [10.0.0.2]']);
    expect(await step(() => plugin.handleRoute('ADDED', easy))).toEqual(['register shop:easy', 'addRoute shop:easy']);
    expect(await step(() => plugin.handleRoute('DELETED', easy))).toEqual(['removeRoute shop:easy']);
    expect(reloads()).toHaveLength(1);

    expect(await step(() => plugin.handleRoute('ADDED', route('shop/hard', 'hard.test', 'web')))).toEqual([
      ...['register shop:hard', 'addRoute shop:hard', 'reload-start', 'register shop:web', 'register shop:hard'],
      ...['callback true 1', 'reload-end'],
    ]);
    await plugin.stop();
    expect([taken(), reloads().slice(2)]).toEqual([['close'], ['shutdown']]);
  });

  test('a failing commit rejects with the output, keeps the last good files, and is retried', async () => {
    const { manager, taken } = noting();
    const { start, read, write, logged } = project();
    const plugin = start({ dynamicConfigManager: manager, reloadInterval: 10 });
    plugin.handleRoute('ADDED', web);
    await plugin.commit();
    const broken = write('broken', '');
    plugin.handleRoute('MODIFIED', route('shop/web', 'hard.test', 'web'));
    await expect(plugin.commit()).rejects.toThrow('exited with status 1: line 3 is wrong');
    expect([read(), taken().at(-1)]).toEqual(['shop:web=shop.test;', 'reload-error']);
    await expect.poll(() => logged[0]).toContain('The last good files stay');

    rmSync(broken);
    await expect.poll(taken).toContain('reload-end');
    expect(read()).toBe('shop:web=hard.test;');
  });

  test('a template that fails, or a callback that throws, fails the commit before the script runs', async () => {
    const [template, callback] = [project('\n{{ .Missing }}'), project()];
    await expect(template.start().commit()).rejects.toThrow(/template:2: .*Missing/);
    await expect(
      callback.start({ reloadCallbacks: [() => Promise.reject(new Error('busy'))] }).commit(),
    ).rejects.toThrow('busy');
    expect([template.reloads(), callback.reloads()]).toEqual([[], []]);
  });

  test('a failed commit that nobody awaits ends no process, and stop() lets it exit', async () => {
    const { templatePath, reloadScriptPath, workingDir, write, reloads } = project();
    const config = { templatePath, reloadScriptPath, workingDir, defaultCertificatePath: write('own.pem', first.pem) };
    const host = await bareHost();
    installLibrary(host);
    const program = `
      import { writeFileSync } from 'node:fs';
      import { newHAProxyConfigManager, newTemplatePlugin } from 'fairlead/template-router';
      const dynamicConfigManager = newHAProxyConfigManager({ connectionInfo: 'haproxy.sock' });
      const log = { info() {}, warn() {}, error: () => void plugin.stop().then(() => console.log('stopped')) };
      const plugin = newTemplatePlugin({ ...${JSON.stringify(config)}, reloadInterval: 0, dynamicConfigManager, log });
      await plugin.commit();
      writeFileSync(${JSON.stringify(path.join(workingDir, '../broken'))}, '');
      plugin.handleRoute('ADDED', ${JSON.stringify(web)});
      plugin.commit();`;
    expect(await host.run([process.execPath, host.write('main.js', program)])).toEqual({
      status: 0,
      stdout: 'stopped\n',
      stderr: '',
    });
    expect(reloads().at(-1)).toBe('shutdown');
  });
});

describe('the fake router', () => {
  test('a plugin on it has the real state, and certificates that reach no disk', async () => {
    const plugin = new TemplatePlugin(newFakeTemplateRouter());
    const { router } = plugin;
    const secure = route('shop/web', 'first.test', 'web', {
      ...tls('edge', first),
      alternateBackends: [{ name: 'next', weight: 25 }],
    });
    plugin.handleRoute('ADDED', secure);
    plugin.handleEndpoints('ADDED', endpoints('shop/web', pod('10.0.0.1')));
    plugin.handleEndpoints('ADDED', endpoints('shop/next', pod('10.0.0.2')));
    await plugin.commit();
    expect(router.state.get('shop:web')).toMatchObject({
      status: 'saved',
      tlsTermination: 'edge',
      certificates: { 'first.test': { id: 'shop:web', contents: first.cert } },
      serviceUnits: { 'shop/web': 100, 'shop/next': 25 },
      serviceUnitNames: { 'shop/web': 256, 'shop/next': 64 },
      activeEndpoints: 2,
    });
    expect([...router.certificateFiles.keys()]).toEqual(['router/certs/shop:web.pem']);
    expect(existsSync('router')).toBe(false);

    plugin.handleRoute('DELETED', secure);
    await plugin.commit();
    expect([router.hasRoute(secure), router.certificateFiles.size]).toEqual([false, 0]);
  });

  test('Services can be given to it directly', () => {
    const router = newFakeTemplateRouter();
    const endpoint = {
      id: 'one',
      ip: '10.0.0.1',
      port: '80',
      targetName: 'one',
      portName: '',
      idHash: 'x',
      noHealthCheck: false,
    };
    router.createServiceUnit('shop/web');
    router.addEndpoints('shop/web', [endpoint]);
    router.addRoute(web);
    const unit = router.findServiceUnit('shop/web')!;
    expect(unit).toMatchObject({
      hostname: 'web.shop.svc',
      endpointTable: [endpoint],
      serviceAliasAssociations: { 'shop:web': true },
    });
    expect(unit.templateSafeName()).toBe('shop-web');
    router.deleteEndpoints('shop/web');
    expect(router.findServiceUnit('shop/web')?.endpointTable).toEqual([]);
  });
});
