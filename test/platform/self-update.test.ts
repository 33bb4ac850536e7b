import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { writeFiles } from '../lab/platform.ts';
import { REGISTRY, registryCluster, windowAt } from '../lab/registry.ts';

const DEPLOYMENT = '/apis/apps/v1/namespaces/d8-system/deployments/deckhouse';
const KIND = 'DeckhouseRelease';

async function running(version: string, flags = '') {
  const lab = await registryCluster();
  /** As if a pod of that version had taken over. */
  const become = (deckhouseVersion: string) =>
    writeFiles(lab.hub, 'modules', { 'values.yaml': { global: { deckhouseVersion } } });
  become(version);
  const controller = await lab.startPlatform(`--scan-interval 300ms ${flags}`.trim());
  await controller.printed('the modules have settled');
  const [labels, image] = [{ app: 'deckhouse' }, `old.example.com/fairlead:${version}@sha256:${'0'.repeat(64)}`];
  const containers = [
    { name: 'deckhouse', image, env: [{ name: 'FAIRLEAD_IMAGE', value: image }] },
    { name: 'sidecar', image: 'sidecar' },
  ];
  const template = { metadata: { labels }, spec: { initContainers: [{ name: 'init', image }], containers } };
  await lab.send('POST', DEPLOYMENT.replace(/\/\w+$/, ''), {
    metadata: { name: 'deckhouse', labels: { 'app.kubernetes.io/name': 'fairlead' } },
    spec: { selector: { matchLabels: labels }, template },
  });
  const pod = async () => (await lab.get(DEPLOYMENT)).spec.template.spec;
  return {
    ...{ ...lab, controller, become, pod, image },
    settings: (settings: object) => lab.configure('deckhouse', { version: 1, settings }),
    release: (name: string, spec = {}) => lab.create(KIND, name, { version: name, ...spec }),
    hasImage: (wanted: string) => expect.poll(async () => (await pod()).containers[0].image).toBe(wanted),
    async rollOut(status: object) {
      const observedGeneration = (await lab.get(DEPLOYMENT)).metadata.generation;
      await lab.send('PATCH', `${DEPLOYMENT}/status`, { status: { observedGeneration, ...status } });
    },
  };
}

test('a release waits for approval whatever the window, then sets the tag, and goes back if its pods do not start', async () => {
  const lab = await running('v1.49.0');
  const { settings, says, phases, hasImage } = lab;
  const manual = { update: { mode: 'Manual', windows: [windowAt(0)] } };
  await settings(manual);
  await lab.release('v1.50.0');
  await lab.create(KIND, 'odd', { version: 'newest' });
  await says(KIND, 'v1.50.0', /^Waits for approval/);
  await says(KIND, 'odd', /must be a version/);
  expect((await lab.read('ModuleConfig', 'deckhouse')).spec.settings).toEqual(manual);
  await settings({ update: { ...manual.update, mode: 'AutoPatch' } });
  await says(KIND, 'v1.50.0', /^Waits for approval, as a minor version does in the mode AutoPatch/);

  await lab.send('PATCH', DEPLOYMENT, { metadata: { labels: null } });
  await lab.change(KIND, 'v1.50.0', { approved: true });
  await says(KIND, 'v1.50.0', /Deployment d8-system\/deckhouse is not Fairlead's/);
  await lab.send('PATCH', DEPLOYMENT, { metadata: { labels: { 'app.kubernetes.io/name': 'fairlead' } } });
  const image = 'old.example.com/fairlead:v1.50.0';
  await hasImage(image);
  expect(await lab.pod()).toMatchObject({
    initContainers: [{ image }],
    containers: [{ env: [{ value: image }] }, { image: 'sidecar' }],
  });
  await expect.poll(() => phases(KIND)).toMatchObject({ 'v1.49.0': 'Superseded', 'v1.50.0': 'Deployed' });
  await lab.release('v1.50.1', { requirements: { k8s: '1.99' } });
  await says(KIND, 'v1.50.1', /Waits for v1.50.0 to become ready/);

  await lab.rollOut({ conditions: [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }] });
  await hasImage(lab.image);
  await says(KIND, 'v1.50.0', /^It was rolled back: its pods did not become ready/);
  await says(KIND, 'v1.50.1', /needs Kubernetes 1.99/);
  expect(await phases(KIND)).toMatchObject({ 'v1.49.0': 'Deployed', 'v1.50.0': 'Suspended' });

  await lab.annotate(KIND, 'v1.50.1', { 'release.deckhouse.io/force': 'true' });
  await hasImage('old.example.com/fairlead:v1.50.1');
  await lab.controller.stop();
  lab.become('v1.50.1');
  await (await lab.startPlatform()).printed('the release v1.50.1 is deployed');
  expect((await lab.read(KIND, 'v1.50.1')).metadata.annotations).toBeUndefined();
});

test("a channel leads on from the running version, a minor at a time, with notice, and never to a stranger's image", async () => {
  const lab = await running('v1.47.0', '--update-timeout 30s');
  const { says, phases, hasImage } = lab;
  const publish = (tag: string, version: string, more = {}, label = 'fairlead') =>
    lab.pushFiles(
      `fairlead/release-channel:${tag}`,
      { 'version.json': { version, ...more }, 'changelog.yaml': { global: {}, absent: {} } },
      label,
    );
  await lab.release('v1.44.4');
  await says(KIND, 'v1.44.4', /A later release is deployed/);
  await lab.send('PATCH', `${lab.url(KIND, 'v1.44.4')}/status`, { status: { phase: 'Deployed' } });
  const stringData = { address: REGISTRY, path: '/fairlead', scheme: 'http', imagesRegistry: `${REGISTRY}/fairlead` };
  await lab.send('POST', '/api/v1/namespaces/d8-system/secrets', {
    metadata: { name: 'deckhouse-registry' },
    stringData,
  });
  const notices = [];
  await lab.serve(8080, async (asked, response) => {
    notices.push({ authorization: asked.headers.authorization, ...((await json(asked)) as object) });
    response.writeHead(notices.length === 1 ? 500 : 204).end();
  });
  const notification = {
    webhook: 'http://192.0.2.1:8080/hook',
    minimalNotificationTime: '1h',
    auth: { bearerToken: 'sesame' },
  };
  await publish('early-access', 'v1.49.0', {}, 'deckhouse');
  await lab.settings({ releaseChannel: 'EarlyAccess', update: { mode: 'Auto', notification } });
  await lab.controller.printed(/release-channel:early-access is not Fairlead's/);
  await expect.poll(() => phases(KIND)).toEqual({ 'v1.44.4': 'Superseded', 'v1.47.0': 'Deployed' });

  await publish('early-access', 'v1.49.0', {
    canary: { 'early-access': { enabled: true, waves: 0 } },
    suspend: 'true',
  });
  await lab.controller.printed('has no release of v1.48');
  for (const version of ['v1.48.2', 'v1.48.10']) await publish(version, version);
  await says(KIND, 'v1.48.10', /notification to be accepted: the webhook answered 500/);
  await says(KIND, 'v1.48.10', /^Is postponed until/);
  expect(notices).toMatchObject([{}, { authorization: 'Bearer sesame', subject: 'Deckhouse', version: 'v1.48.10' }]);
  const { spec } = await lab.read(KIND, 'v1.48.10');
  expect([spec.changelog, Math.round((Date.parse(spec.applyAfter) - Date.now()) / 600_000)]).toEqual([
    { global: {} },
    6,
  ]);
  expect(await phases(KIND)).toMatchObject({ 'v1.48.10': 'Pending', 'v1.49.0': 'Suspended' });

  await lab.annotate(KIND, 'v1.48.10', { 'release.deckhouse.io/apply-now': 'true' });
  await says(KIND, 'v1.48.10', /^Cannot be deployed yet: \S+ has no v1.48.10/);
  await lab.pushFiles('fairlead:v1.48.10', { a: '' }, 'fairlead');
  await lab.annotate(KIND, 'v1.48.10', { again: 'now' });
  await hasImage(`${REGISTRY}/fairlead:v1.48.10`);
  await lab.rollOut({ replicas: 1, updatedReplicas: 1, readyReplicas: 1 });
  await publish('early-access', 'v1.49.0');
  await says(KIND, 'v1.49.0', /^Is postponed until/);
  await publish('early-access', 'v1.48.2');
  await expect
    .poll(() => phases(KIND))
    .toEqual({ 'v1.44.4': 'Superseded', 'v1.47.0': 'Superseded', 'v1.48.10': 'Deployed' });
});
