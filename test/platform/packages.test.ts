import { expect, onTestFinished, test } from 'vitest';
import { kubernetesProgram } from '../../scripts/setup/kubernetes.js';
import { DECKHOUSE, shellHook } from '../lab/platform.ts';
import { REGISTRY, registryCluster } from '../lab/registry.ts';

const APPLICATIONS = `${DECKHOUSE}/namespaces/default/applications`;
const MAPS = '/api/v1/namespaces/default/configmaps';

const TEMPLATE = `{{- $name := .Application.Instance.Name -}}
apiVersion: v1
kind: ConfigMap
metadata: { name: {{ $name }} }
data:
  text: {{ include "text" $ | quote }}
  package: '{{ .Application.Package.Name }} {{ .Application.Package.Version }} {{ .Application.Package.Images.web }}'
  platform: {{ .Platform.discovery.clusterDomain }}
  hooked: {{ quote .Values.hooked }}
  secrets: '{{ .Platform.modulesImages.registry.dockercfg }}{{ .Platform.internal }}'
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ $name }} }
spec:
  selector: { matchLabels: { app: a } }
  template: { metadata: { labels: { app: a } }, spec: { containers: [{ name: a, image: a }] } }
`;

test('an Application installs from a repository, follows its settings and version, stays in its namespace, and is removed', async () => {
  const lab = await registryCluster();
  const { send, data, read } = lab;
  const definition = { name: 'blog', type: 'Application', category: 'Web', descriptions: { en: 'A blog' } };
  async function publish(version: string, files = {}) {
    const bundle = {
      'package.yaml': definition,
      'images_digests.json': { web: 'sha256:1' },
      'openapi/settings.yaml': { type: 'object', properties: { text: { type: 'string', default: 'Hello' } } },
      'templates/_text.tpl': '{{ define "text" }}{{ .Values.text }} in {{ .Application.Instance.Namespace }}{{ end }}',
      'templates/all.yaml': TEMPLATE,
      'hooks/a': shellHook(
        { beforeHelm: 1 },
        `echo '{"op": "add", "path": "/hooked", "value": "'$APPLICATION_NAME'"}' >$VALUES_JSON_PATCH_PATH`,
      ),
      'hooks/b': shellHook({ afterDeleteHelm: 1 }, `echo $APPLICATION_NAME >>${lab.hub.dir}/farewells`),
      ...files,
    };
    await lab.pushFiles(`packages/blog:${version}`, bundle);
    await lab.pushFiles(`packages/blog/version:${version}`, {
      'package.yaml': bundle['package.yaml'],
      'version.json': { version },
    });
  }
  for (const name of ['blog', 'empty', 'addon']) await lab.pushFiles(`packages:${name}`, { name });
  await lab.pushFiles('packages/addon/version:v1.0.0', { 'package.yaml': { name: 'addon', type: 'module' } });
  await publish('v1.0.0');
  const controller = await lab.startPlatform();
  await lab.create('PackageRepository', 'shop', { registry: { repo: `${REGISTRY}/packages`, scheme: 'HTTP' } });
  await expect
    .poll(() => read('PackageRepository', 'shop'))
    .toMatchObject({
      status: {
        phase: 'Active',
        message: 'empty: it has no version',
        packages: [
          { name: 'addon', type: 'Module' },
          { name: 'blog', type: 'Application' },
        ],
      },
    });
  expect((await read('ApplicationPackageVersion', 'shop-blog-v1.0.0')).status).toMatchObject({
    packageMetadata: { category: 'Web', description: { en: 'A blog' } },
    packageSchemas: { settingsSchema: { type: 'object' } },
  });
  await expect.poll(() => read('ModulePackage', 'addon')).toBeDefined();

  const application = (name: string) => ({
    apiVersion: 'deckhouse.io/v1alpha1',
    kind: 'Application',
    metadata: { name },
    spec: { packageName: 'blog', packageVersion: 'v1.0.0' },
  });
  expect((await lab.request('POST', APPLICATIONS, application('a'.repeat(25)))).body.message).toContain('at most 24');
  await send('POST', APPLICATIONS, application('news'));
  const edit = (spec: object) => send('PATCH', `${APPLICATIONS}/news`, { spec });
  const conditions = async () =>
    Object.fromEntries(
      (await lab.get(`${APPLICATIONS}/news`)).status?.conditions.map(({ type, status, message }) => [
        type,
        message ?? status,
      ]) ?? [],
    );
  await expect
    .poll(conditions)
    .toMatchObject({ Installed: 'True', ConfigurationApplied: 'True', Scaled: expect.stringContaining('0 of 1 pods') });
  const wanted = {
    text: 'Hello in default',
    package: `blog v1.0.0 ${REGISTRY}/packages/blog@sha256:1`,
    platform: 'cluster.local',
    hooked: 'news',
    secrets: '',
  };
  expect(await data('news')).toEqual(wanted);
  const counts = { observedGeneration: 1, replicas: 1, readyReplicas: 1, updatedReplicas: 1 };
  await send('PATCH', '/apis/apps/v1/namespaces/default/deployments/news/status', { status: counts });
  await expect.poll(conditions).toMatchObject({ Scaled: 'True', Ready: 'True' });
  await expect
    .poll(() => read('ApplicationPackage', 'blog'))
    .toMatchObject({ status: { availableRepositories: ['shop'], usedByCount: 1 } });
  expect((await read('ApplicationPackageVersion', 'shop-blog-v1.0.0')).status.usedBy).toEqual([
    { namespace: 'default', name: 'news' },
  ]);
  await send('DELETE', `${MAPS}/news`);
  await expect.poll(() => data('news')).toEqual(wanted);

  await edit({ settings: { text: 1 } });
  await expect
    .poll(conditions)
    .toMatchObject({ Installed: 'True', ConfigurationApplied: 'spec.settings.text must be string' });
  await publish('v1.1.0');
  await publish('v2.0.0', {
    'templates/far.yaml': { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'far', namespace: 'kube-system' } },
  });
  await publish('v3.0.0', {
    'package.yaml': { ...definition, requirements: { modules: { mandatory: [{ name: 'absent' }] } } },
  });
  await edit({ settings: { text: 'Ahoy' }, packageVersion: 'v1.1.0' });
  await expect.poll(conditions).toMatchObject({ Ready: 'no scan has found blog v1.1.0' });
  await lab.create('PackageRepositoryOperation', 'now', { packageRepositoryName: 'shop', type: 'Update' });
  await expect
    .poll(() => data('news'))
    .toMatchObject({ text: 'Ahoy in default', package: expect.stringContaining('v1.1.0') });
  await expect
    .poll(() => read('PackageRepositoryOperation', 'now'))
    .toMatchObject({ status: { phase: 'Completed', packages: { total: 3 } } });
  await edit({ packageVersion: 'v2.0.0' });
  await expect
    .poll(conditions)
    .toMatchObject({ Ready: expect.stringMatching(/only in its own namespace.*kube-system\/far/) });
  await send('DELETE', `${MAPS}/news`);
  await expect.poll(() => data('news')).toMatchObject({ package: expect.stringContaining('v1.1.0') });
  await edit({ packageVersion: 'v3.0.0' });
  await expect.poll(conditions).toMatchObject({ Ready: expect.stringContaining('needs the module absent') });
  expect((await data('news')).package).toContain('v1.1.0');

  await controller.stop();
  await send('DELETE', `${APPLICATIONS}/news`);
  await lab.startPlatform();
  await expect.poll(() => lab.get(`${APPLICATIONS}/news`)).toBeUndefined();
  expect(lab.lines('farewells')).toEqual(['news']);
  expect([await data('news'), (await lab.get('/api/v1/namespaces/default/secrets')).items]).toEqual([undefined, []]);
  await lab.remove('PackageRepository', 'shop');
  await expect.poll(() => read('ApplicationPackage', 'blog')).toBeUndefined();
});

test('an ObjectKeeper goes with its time or its object, and the real controller manager collects its dependants', async () => {
  const lab = await registryCluster();
  const { send, read, data } = lab;
  await (await lab.startPlatform()).printed('the modules have settled');
  await send('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'things.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { kind: 'Thing', plural: 'things' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  });
  await lab.kubectl('wait --for=condition=Established crd/things.example.com');
  const collector = lab.hub.start([
    kubernetesProgram('kube-controller-manager'),
    `--kubeconfig=${lab.kubeconfig}`,
    '--controllers=garbage-collector-controller',
    '--leader-elect=false',
    '--secure-port=0',
  ]);
  onTestFinished(async () => void (await collector.stop('SIGKILL')));
  const refOf = ({ apiVersion, kind, metadata: { name, namespace = '', uid } }) => ({
    apiVersion,
    kind,
    name,
    namespace,
    uid,
  });
  const target = refOf(await send('POST', MAPS, { metadata: { name: 'target' } }));
  const thing = refOf(
    await send('POST', '/apis/example.com/v1/things', {
      apiVersion: 'example.com/v1',
      kind: 'Thing',
      metadata: { name: 'a' },
    }),
  );
  const keepers = {
    brief: { mode: 'TTL', ttl: '3s' },
    lasting: { mode: 'TTL', ttl: '2400h' },
    following: { mode: 'FollowObject', followObjectRef: target },
    lingering: { mode: 'FollowObjectWithTTL', followObjectRef: target, ttl: '3s' },
    custom: { mode: 'FollowObject', followObjectRef: thing },
    mistyped: { mode: 'FollowObject', followObjectRef: { ...target, kind: 'ConfigMop' } },
  };
  for (const [name, spec] of Object.entries(keepers)) {
    const owner = refOf(await lab.create('ObjectKeeper', name, spec));
    await send('POST', MAPS, { metadata: { name, ownerReferences: [owner] }, data: { kept: 'yes' } });
  }
  await expect(lab.create('ObjectKeeper', 'bad', { mode: 'TTL' })).rejects.toThrow(/ttl is for the modes/);
  await expect.poll(() => data('brief')).toBeUndefined();
  const tracking = { following: 'Tracking', lingering: 'Tracking', custom: 'Tracking' };
  expect(await lab.phases('ObjectKeeper')).toEqual({ ...tracking, lasting: 'Expiring', mistyped: 'Pending' });

  await send('DELETE', `${MAPS}/target`);
  await send('POST', MAPS, { metadata: { name: 'target' } });
  await expect
    .poll(() => read('ObjectKeeper', 'lingering'))
    .toMatchObject({ status: { phase: 'Expiring', lostAt: expect.any(String) } });
  await send('DELETE', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/things.example.com');
  const left = async () => (await lab.get(MAPS)).items.map(({ metadata }) => metadata.name);
  await expect.poll(left).toEqual(['lasting', 'mistyped', 'target']);
});
