import { existsSync, readdirSync, readFileSync, readlinkSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { configMap } from '../lab/platform.ts';
import { REGISTRY, registryCluster, windowAt } from '../lab/registry.ts';

const SOURCE = { registry: { repo: `${REGISTRY}/modules`, scheme: 'HTTP' } };
const QUICK = '--scan-interval 300ms';

async function installed(flags = QUICK) {
  const lab = await registryCluster();
  await lab.pushModule('demo', 'v1.0.0');
  const controller = await lab.startPlatform(flags);
  await lab.create('ModuleSource', 'shop', SOURCE);
  await lab.create('ModuleUpdatePolicy', 'own', { update: { mode: 'Auto' } });
  await expect
    .poll(() => lab.module('demo'))
    .toMatchObject({ properties: { availableSources: ['shop'] }, status: { phase: 'Available' } });
  expect(await lab.phases('ModuleRelease')).toEqual({});
  await lab.configure('demo', { enabled: true, updatePolicy: 'own' });
  const runs = (version: string) => expect.poll(() => lab.data('demo')).toEqual({ version });
  await runs('v1.0.0');
  await lab.isReady('demo');
  return { ...lab, controller, runs, downloaded: path.join(lab.hub.stateDir, 'downloaded') };
}

test('a module is pushed, found, installed, updated inside its window, held for approval, overridden and rolled back', async () => {
  const lab = await installed();
  const { pushModule, runs, says, phases } = lab;
  const policy = (update: object) => lab.change('ModuleUpdatePolicy', 'own', { spec: { update } });
  expect((await lab.module('demo')).properties).toMatchObject({
    source: 'shop',
    version: 'v1.0.0',
    releaseChannel: 'Stable',
    updatePolicy: 'own',
  });
  expect(await lab.read('ModuleRelease', 'demo-v1.0.0')).toMatchObject({
    metadata: { labels: { module: 'demo', source: 'shop', status: 'deployed' }, ownerReferences: [{ name: 'shop' }] },
    status: { phase: 'Deployed', size: expect.any(Number) },
  });
  const { demo } = JSON.parse((await lab.fairlead('module values demo -o json')).stdout);
  expect(demo.registry).toMatchObject({ base: SOURCE.registry.repo, scheme: 'HTTP' });

  const closed = windowAt(2);
  await policy({ windows: [closed] });
  for (const version of ['v1.1.0', 'v1.1.4']) await pushModule('demo', version, '');
  await pushModule('demo', 'v1.2.0');
  await says('ModuleRelease', 'demo-v1.1.4', new RegExp(`update window, until \\S+ ${closed.from} UTC`));
  await says('ModuleRelease', 'demo-v1.2.0', /Waits for demo-v1.1.4/);
  await policy({ windows: [windowAt(0)] });
  await runs('v1.2.0');
  await expect
    .poll(() => phases('ModuleRelease'))
    .toEqual({ 'demo-v1.0.0': 'Superseded', 'demo-v1.1.4': 'Superseded', 'demo-v1.2.0': 'Deployed' });

  await policy({ mode: 'Manual' });
  await pushModule('demo', 'v1.2.1');
  await says('ModuleRelease', 'demo-v1.2.1', /Waits for approval.*modules.deckhouse.io\/approved=true/);
  await lab.annotate('ModuleRelease', 'demo-v1.2.1', { 'modules.deckhouse.io/approved': 'true' });
  await runs('v1.2.1');

  const pushDev = (version: string) =>
    lab.pushFiles('modules/demo:dev', { 'templates/a.yaml': configMap('demo', { version: `"${version}"` }) });
  await pushDev('first');
  await lab.create('ModulePullOverride', 'demo', { imageTag: 'dev', scanInterval: '1s', rollback: true });
  await runs('first');
  await expect.poll(() => lab.condition('demo', 'IsOverridden')).toMatchObject({ status: 'True' });
  await pushDev('second');
  await runs('second');
  await says('ModulePullOverride', 'demo', /^Ready$/);
  await lab.remove('ModulePullOverride', 'demo');
  await runs('v1.2.1');
  await expect.poll(() => readdirSync(path.join(lab.downloaded, 'demo'))).toEqual(['v1.2.1']);
  expect(readlinkSync(path.join(lab.downloaded, 'modules/demo'))).toBe('../demo/v1.2.1');

  await lab.create('ModulePullOverride', 'demo', { imageTag: 'dev' });
  await runs('second');
  await lab.remove('ModulePullOverride', 'demo');
  await expect.poll(() => lab.condition('demo', 'IsOverridden')).toMatchObject({ status: 'False' });
  expect((await lab.module('demo')).properties.version).toBe('dev');
  writeFileSync(path.join(lab.downloaded, 'demo/v1.2.1/templates/a.yaml'), 'damaged');
  await lab.annotate('ModuleRelease', 'demo-v1.2.1', { 'modules.deckhouse.io/reinstall': 'true' });
  await runs('v1.2.1');

  await lab.remove('ModuleSource', 'shop');
  await says('ModuleSource', 'shop', /stays while demo-v1.2.1 is deployed/);
  await lab.configure('demo', { enabled: false });
  await expect.poll(() => lab.data('demo')).toBeUndefined();
  const since = async () =>
    (await lab.read('ModuleRelease', 'demo-v1.2.1')).metadata.annotations['fairlead.io/disabled-since'];
  await expect.poll(since).toBeDefined();
  await lab.annotate('ModuleRelease', 'demo-v1.2.1', {
    'fairlead.io/disabled-since': new Date(Date.now() - 73 * 3_600_000).toISOString(),
  });
  await expect.poll(() => lab.read('ModuleSource', 'shop')).toBeUndefined();
  await expect.poll(() => lab.module('demo')).toBeUndefined();
  await expect.poll(() => existsSync(path.join(lab.downloaded, 'demo'))).toBe(false);
});

test('a damaged or escaping image, unfit settings and a version that does not work all leave the old one running', async () => {
  const lab = await installed(`${QUICK} --update-timeout 2s`);
  const { hub, pushModule, says } = lab;
  const offer = async (version: string, spoil: (layer: string) => unknown) => {
    await pushModule('demo', version, '');
    const { layers } = JSON.parse(await lab.crane(`manifest --insecure ${REGISTRY}/modules/demo:${version}`));
    await spoil(lab.blobFile(layers[0].digest));
    await lab.crane(`tag --insecure ${REGISTRY}/modules/demo/release:${version} stable`);
  };
  await offer('v1.0.1', (layer) => truncateSync(layer, 100));
  await says('ModuleRelease', 'demo-v1.0.1', /is truncated/);
  await offer('v1.0.2', (layer) => writeFileSync(layer, readFileSync(layer).reverse()));
  await says('ModuleRelease', 'demo-v1.0.2', /does not match its digest/);
  await offer('v1.0.3', async () => {
    await hub.sh(`mkdir -p in; echo x >escaped; tar -C in -Pcf out.tar ../escaped; rm escaped`);
    await lab.pushTar('modules/demo:v1.0.3', 'out.tar');
  });
  await says('ModuleRelease', 'demo-v1.0.3', /"..\/escaped" points outside its folder/);
  await pushModule('demo', 'v1.0.4', undefined, {
    'openapi/config-values.yaml': { required: ['host'], properties: { host: {} } },
  });
  await says('ModuleRelease', 'demo-v1.0.4', /does not fit its schema: spec.settings.host is required/);
  await pushModule('demo', 'v1.0.5', undefined, {
    'module.yaml': { name: 'demo', requirements: { kubernetes: '>= 9' } },
  });
  await says('ModuleRelease', 'demo-v1.0.5', /Waits for its requirements: it needs Kubernetes >= 9/);
  expect([await lab.revisions('demo'), readdirSync(path.join(lab.downloaded, 'demo'))]).toEqual([
    ['1 deployed'],
    ['v1.0.0'],
  ]);

  await pushModule('demo', 'v1.0.6', undefined, { 'templates/a.yaml': '{{ fail "no such luck" }}' });
  await says('ModuleRelease', 'demo-v1.0.6', /It was rolled back: it was not ready within 2 s.*no such luck/s);
  await expect
    .poll(() => lab.phases('ModuleRelease'))
    .toMatchObject({ 'demo-v1.0.0': 'Deployed', 'demo-v1.0.6': 'Suspended' });
  await expect
    .poll(() => lab.module('demo'))
    .toMatchObject({ properties: { version: 'v1.0.0' }, status: { phase: 'Ready' } });

  await lab.registry.stop();
  await says('ModuleSource', 'shop', /no answer from/);
  await lab.controller.stop();
  const second = await lab.startPlatform(QUICK);
  await second.printed('demo is on');
  await second.printed('the modules have settled');
  await second.stop();
  rmSync(lab.downloaded, { recursive: true });
  await lab.startPlatform(QUICK);
  await expect.poll(() => lab.condition('demo')).toMatchObject({ reason: 'Held' });
  await lab.startRegistry();
  await lab.isReady('demo');
  expect([await lab.revisions('demo'), await lab.data('demo')]).toEqual([['1 deployed'], { version: 'v1.0.0' }]);
});

test('order, approval and the way back outlast a restart, a deleted record, a lost policy and a channel that moves down', async () => {
  const flags = `${QUICK} --update-timeout 10s`;
  const lab = await installed(flags);
  const { pushModule, says } = lab;
  const phases = () => lab.phases('ModuleRelease');
  const policy = (mode: string) => lab.change('ModuleUpdatePolicy', 'own', { spec: { update: { mode } } });
  await policy('Manual');
  for (const version of ['v1.0.1', 'v1.0.2']) {
    await pushModule('demo', version);
    await says('ModuleRelease', `demo-${version}`, /^Waits for approval/);
  }
  const { uid } = (await lab.read('ModuleRelease', 'demo-v1.0.0')).metadata;
  await lab.remove('ModuleRelease', 'demo-v1.0.0');
  await expect.poll(phases).toEqual({ 'demo-v1.0.0': 'Deployed', 'demo-v1.0.1': 'Skipped', 'demo-v1.0.2': 'Pending' });
  expect((await lab.read('ModuleRelease', 'demo-v1.0.0')).metadata.uid).not.toBe(uid);
  await lab.configure('demo', { enabled: true, updatePolicy: 'lost' });
  await says('ModuleRelease', 'demo-v1.0.2', /ModuleUpdatePolicy lost, which does not exist/);
  await pushModule('demo', 'v1.0.0');
  await expect.poll(phases).toEqual({ 'demo-v1.0.0': 'Deployed' });

  await lab.configure('demo', { enabled: true, updatePolicy: 'own' });
  await pushModule('demo', 'v1.1.0', '');
  await pushModule('demo', 'v1.2.0', undefined, { 'templates/a.yaml': '{{ fail "no such luck" }}' });
  await says('ModuleRelease', 'demo-v1.2.0', /Waits for demo-v1.1.0/);
  expect(await lab.revisions('demo')).toEqual(['1 deployed']);
  await lab.controller.stop();
  await policy('Auto');
  await lab.startPlatform(flags);
  await says('ModuleRelease', 'demo-v1.2.0', /^It was rolled back.*no such luck/s);
  await expect
    .poll(phases)
    .toEqual({ 'demo-v1.0.0': 'Superseded', 'demo-v1.1.0': 'Deployed', 'demo-v1.2.0': 'Suspended' });
  await lab.runs('v1.1.0');
});

test('a source may need a login, a token, its own CA and several pages, and two sources need a choice', async () => {
  const lab = await registryCluster();
  const tls = certificate('192.0.2.1');
  await lab.serve(
    5443,
    async (asked, response) => {
      const { pathname, searchParams } = new URL(asked.url!, 'https://registry');
      const { authorization } = asked.headers;
      if (pathname === '/token')
        return authorization === `Basic ${btoa('ada:open:sesame')}`
          ? response.end(JSON.stringify({ token: searchParams.get('scope') }))
          : response.writeHead(401).end();
      if (authorization !== `Bearer repository:${/^\/v2\/(.*)\/\w+\/[^/]+$/.exec(pathname)![1]}:pull`)
        return response
          .writeHead(401, { 'www-authenticate': 'Bearer realm="https://192.0.2.1:5443/token",service="lab"' })
          .end();
      if (pathname.includes('/blobs/'))
        return response.writeHead(307, { location: `http://192.0.2.1:5080${pathname}` }).end();
      if (pathname === '/v2/modules/tags/list') {
        const isFirst = !searchParams.has('last');
        return response
          .writeHead(200, isFirst ? { link: `<${pathname}?last=demo>; rel="next"` } : {})
          .end(JSON.stringify({ tags: isFirst ? ['Odd_Name', 'demo'] : ['modules', 'other'] }));
      }
      await relay(asked, response);
    },
    tls,
  );
  const shown = [];
  await lab.serve(5080, (asked, response) => (shown.push(asked.headers.authorization), relay(asked, response)));
  async function relay({ url, headers }, response) {
    const socket = await lab.sockets.connect({ host: '192.0.2.1', port: 5000 });
    request({ path: url, headers, createConnection: () => socket }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    ).end();
  }
  await lab.pushModule('demo', 'v1.0.0');
  const controller = await lab.startPlatform();
  const dockerCfg = (password: string) =>
    btoa(JSON.stringify({ auths: { 'https://192.0.2.1:5443/v1/': { auth: btoa(`ada:${password}`) } } }));
  await lab.create('ModuleSource', 'locked', {
    registry: { repo: '192.0.2.1:5443/modules', dockerCfg: dockerCfg('hunter2') },
  });
  await lab.says('ModuleSource', 'locked', /self-signed certificate|unable to verify/);
  await lab.change('ModuleSource', 'locked', { spec: { registry: { ca: tls.cert } } });
  await lab.says('ModuleSource', 'locked', /answered 401.*check the login/);
  await lab.change('ModuleSource', 'locked', { spec: { registry: { dockerCfg: dockerCfg('open:sesame') } } });
  await expect
    .poll(async () => (await lab.read('ModuleSource', 'locked')).status)
    .toMatchObject({
      ...{ phase: 'Active', message: '', modulesCount: 2 },
      modules: [
        { name: 'demo', version: 'v1.0.0' },
        { name: 'other', error: expect.stringContaining('404') },
      ],
    });

  await lab.create('ModuleSource', 'open', SOURCE);
  await expect.poll(() => lab.module('demo')).toMatchObject({ properties: { availableSources: ['locked', 'open'] } });
  await lab.configure('demo', { enabled: true });
  await expect.poll(() => lab.module('demo')).toMatchObject({ status: { phase: 'Conflict' } });
  await lab.configure('demo', { enabled: true, source: 'locked' });
  await lab.isReady('demo');
  expect(new Set(shown)).toEqual(new Set([undefined]));
  expect(controller.stderr).not.toMatch(/hunter2|sesame/);
});

test("builders get a module's documentation as it comes, changes and goes, and a new builder gets all of it", async () => {
  const lab = await installed();
  const calls: string[] = [];
  const LEASES = '/apis/coordination.k8s.io/v1/namespaces/d8-system/leases';
  async function addBuilder(port: number, renewed = Date.now()) {
    await lab.serve(port, async (asked, response) => {
      const input = await buffer(asked);
      writeFileSync(path.join(lab.hub.dir, 'sent.tar'), input);
      const files = input.length > 0 ? ` ${(await lab.hub.sh('tar -tf sent.tar')).trim().split('\n')}` : '';
      calls.push(`${port} ${asked.method} ${asked.url!.replace('/api/v1/', '')}${files}`.trim());
      response.writeHead(asked.method === 'DELETE' ? 204 : asked.url!.includes('/doc/') ? 201 : 200).end();
    });
    const spec = {
      holderIdentity: `192.0.2.1:${port}`,
      leaseDurationSeconds: 3600,
      renewTime: new Date(renewed).toISOString().replace('Z', '000Z'),
    };
    await lab.send('POST', LEASES, {
      metadata: { name: `builder-${port}`, labels: { 'deckhouse.io/documentation-builder-sync': '' } },
      spec,
    });
  }
  const sees = async (...wanted: string[]) => (await expect.poll(() => calls).toEqual(wanted), calls.splice(0));
  await addBuilder(8080, 0);
  await addBuilder(8081);
  await sees('8081 POST doc/demo/v1.0.0', '8081 POST build');
  await lab.pushModule('demo', 'v1.0.1', undefined, { 'docs/README.md': 'Hello' });
  await sees('8081 POST doc/demo/v1.0.1 docs/,docs/README.md', '8081 POST build');
  await addBuilder(8082);
  await sees('8082 POST doc/demo/v1.0.1 docs/,docs/README.md', '8082 POST build');
  await expect
    .poll(() => lab.read('ModuleDocumentation', 'demo'))
    .toMatchObject({ spec: { path: '/demo/v1.0.1' }, status: { result: 'Rendered', conditions: [{}, {}] } });

  await lab.send('DELETE', `${LEASES}/builder-8081`);
  await expect.poll(async () => (await lab.read('ModuleDocumentation', 'demo')).status.conditions).toHaveLength(1);
  await lab.configure('demo', { enabled: false });
  await sees('8082 DELETE doc/demo', '8082 POST build');
  await lab.send('DELETE', LEASES + '?labelSelector=deckhouse.io/documentation-builder-sync');
  await lab.configure('demo', { enabled: true });
  await expect
    .poll(() => lab.read('ModuleDocumentation', 'demo'))
    .toMatchObject({ metadata: { finalizers: [expect.any(String)] } });
  await lab.configure('demo', { enabled: false });
  await expect.poll(() => lab.read('ModuleDocumentation', 'demo')).toBeUndefined();
});
