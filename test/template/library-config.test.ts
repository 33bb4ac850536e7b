import { chmodSync, statSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import type { TemplatePluginConfig } from '../../src/router/template/index.ts';
import { authority, certificate } from '../lab/pki.ts';
import { route, tls, WILDCARD } from '../router/manifests.ts';
import { first, pod, project, ROUTES, second } from './library-plugin.ts';
import { endpoints } from './library-project.ts';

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
