import { cpSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../lab/host.ts';
import { writeFiles } from '../lab/platform.ts';
import type { Process } from '../lab/process.ts';
import { REGISTRY, registryCluster } from '../lab/registry.ts';

const SYSTEM = 'namespaces/d8-system';
const IN_CLUSTER = 'registry.d8-system.svc:5001/system/deckhouse';
const UPSTREAM = { imagesRepo: `${REGISTRY}/root`, scheme: 'HTTP' };

test('a module installs through each registry mode: Direct stores nothing, and Proxy and Local need no upstream', async () => {
  const lab = await registryCluster();
  const { hub, get, data } = lab;
  const store = path.join(hub.dir, 'store');
  cpSync(path.join(ROOT, 'modules/registry'), path.join(lab.modulesDir, 'registry'), {
    recursive: true,
    dereference: true,
  });
  await lab.startPlatform('--scan-interval 500ms');
  let pod: Process[] = [];

  /** Sets the mode, and then does a kubelet's part for the module's Deployment. */
  async function enter(registry: { mode: string }) {
    await lab.configure('deckhouse', { version: 1, settings: { registry } });
    const secret = async () =>
      Object.fromEntries(
        Object.entries((await get(`/api/v1/${SYSTEM}/secrets/registry-config`))?.data ?? {}).map(([key, text]) => [
          key,
          atob(text),
        ]),
      );
    await expect.poll(secret).toMatchObject({
      'config.json': expect.stringContaining(registry.mode),
      'hosts.toml': expect.stringContaining('198.51.100.'),
    });
    const containers = async () =>
      (await get(`/apis/apps/v1/${SYSTEM}/deployments/registry`)).spec.template.spec.containers;
    await expect.poll(containers).toHaveLength(registry.mode === 'Direct' ? 1 : 2);
    await Promise.all(pod.map((each) => each.stop()));
    const { clusterIP } = (await get(`/api/v1/${SYSTEM}/services/registry`)).spec;
    await hub.sh(`ip address replace ${clusterIP}/32 dev lo`);
    const [[gateway, distribution], files] = [await containers(), await secret()];
    pod = [lab.daemon(`${gateway.args[0]} ${writeFiles(hub, 'mounted', files)}`, { FAIRLEAD_STATE_DIR: store })];
    await pod[0].printed('ready');
    if (distribution) {
      const config = (await data('registry-distribution', 'd8-system'))['config.yaml'].replace(
        '/var/lib/fairlead',
        store,
      );
      pod.push(hub.start([...distribution.command.slice(0, -1), hub.write('distribution.yaml', config)]));
      await expect.poll(() => lab.page('http://127.0.0.1:5000/v2/')).toMatchObject({ status: 200 });
    }
    return files;
  }
  async function install(name: string) {
    await lab.configure(name, { enabled: true });
    await expect.poll(() => data(name)).toEqual({ version: 'v1.0.0' });
    return JSON.parse((await lab.fairlead(`module values ${name} -o json`)).stdout)[name].registry.base;
  }
  for (const name of ['plain', 'direct', 'cached'])
    await lab.pushModule(name, 'v1.0.0', undefined, {}, `http://${UPSTREAM.imagesRepo}/modules`);
  await lab.create('ModuleSource', 'shop', { registry: { repo: `${UPSTREAM.imagesRepo}/modules`, scheme: 'HTTP' } });
  expect(await install('plain')).toBe(`${UPSTREAM.imagesRepo}/modules`);
  expect(await lab.condition('registry')).toMatchObject({ reason: 'Disabled' });

  await enter({ mode: 'Direct', direct: UPSTREAM });
  expect(await install('direct')).toBe(`${IN_CLUSTER}/modules`);
  expect(existsSync(store)).toBe(false);
  expect((await lab.page('https://127.0.0.1:5001/v2/system/deckhouse/modules/tags/list')).status).toBe(401);

  await enter({ mode: 'Proxy', proxy: UPSTREAM });
  await install('cached');
  await lab.registry.stop();
  await enter({ mode: 'Proxy', proxy: UPSTREAM });
  await lab.configure('cached', { enabled: false });
  await expect.poll(() => lab.condition('cached')).toMatchObject({ reason: 'Disabled' });
  await lab.remove('ModuleRelease', 'cached-v1.0.0');
  await expect.poll(() => existsSync(path.join(hub.stateDir, 'downloaded/cached'))).toBe(false);
  await install('cached');

  const upstream = await lab.startRegistry();
  const files = await enter({ mode: 'Local' });
  await lab.says('ModuleSource', 'shop', /mode Local dials no other registry/);
  const quiet = upstream.stdout + upstream.stderr;
  const dir = lab.folderOf({
    'module.yaml': { name: 'local' },
    'templates/a.yaml': readFileSync(path.join(hub.dir, 'pushed/0/templates/a.yaml'), 'utf8').replace('plain', 'local'),
  });
  const push = (user: string) =>
    hub.fairlead(
      `module push ${dir} localhost:5001/system/deckhouse/own v1.0.0 --channel stable --ca-file mounted/ca.crt --username ${user}`,
      { input: files[user] },
    );
  expect(await push('reader')).toMatchObject({ status: 1, stderr: expect.stringContaining('only writer may push') });
  expect(await push('writer')).toMatchObject({ status: 0 });
  await lab.create('ModuleSource', 'own', { registry: { repo: `${IN_CLUSTER}/own` } });
  await install('local');
  expect(upstream.stdout + upstream.stderr).toBe(quiet);

  writeFiles(hub, 'docker', {
    'config.json': { auths: { 'localhost:5001': { auth: btoa(`writer:${files.writer}`) } } },
  });
  const env = { DOCKER_CONFIG: 'docker', SSL_CERT_FILE: 'mounted/ca.crt' };
  await lab.crane(
    `copy --insecure ${UPSTREAM.imagesRepo}/modules/plain:v1.0.0 localhost:5001/system/deckhouse/copied:v1`,
    env,
  );
  expect(await lab.crane('ls localhost:5001/system/deckhouse/copied', env)).toBe('v1');

  await lab.configure('deckhouse', {});
  await expect.poll(() => get(`/apis/apps/v1/${SYSTEM}/deployments/registry`)).toBeUndefined();
});
