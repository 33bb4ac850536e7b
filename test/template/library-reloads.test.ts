import { rmSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import type { ConfigManager } from '../../src/router/template/index.ts';
import { bareHost } from '../lab/host.ts';
import { route } from '../router/manifests.ts';
import { first, pod, project, web } from './library-plugin.ts';
import { endpoints, installLibrary } from './library-project.ts';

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
