import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { newFakeTemplateRouter, TemplatePlugin } from '../../src/router/template/index.ts';
import { route, tls } from '../router/manifests.ts';
import { first, pod, project, web } from './library-plugin.ts';
import { endpoints } from './library-project.ts';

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
