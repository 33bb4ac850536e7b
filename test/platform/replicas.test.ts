import { expect, test } from 'vitest';
import { configMap, platformCluster, shellHook } from '../lab/platform.ts';

const LEASE = '/apis/coordination.k8s.io/v1/namespaces/d8-system/leases/deckhouse-leader-election';
const DEPLOYMENTS = '/apis/apps/v1/namespaces/d8-system/deployments';

test('killing the leader in mid-install ends with one good release, and a leader that loses the Lease stops its hooks', async () => {
  const lab = await platformCluster();
  const { hub, send, revisions } = lab;
  // Helm waits for this pod, and no kubelet runs it.
  const annotations = { 'helm.sh/hook': 'pre-install' };
  const spec = { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] };
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'gate', namespace: 'default', annotations }, spec };
  await send('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  lab.addModule('demo', { 'templates/a.yaml': configMap('demo', { a: '1' }), 'templates/gate.yaml': pod });
  lab.addModule('slow', { 'hooks/a': shellHook({ onStartup: 1 }, `echo $$ >>${hub.dir}/pids; exec sleep 1000`) });
  const leader = await lab.startPlatform('', { POD_NAME: 'one', POD_IP: '192.0.2.1' });
  const standby = await lab.startPlatform('', { POD_NAME: 'two', POD_IP: '192.0.2.12' }, await lab.addHost(2));
  await expect.poll(() => revisions('demo')).toEqual(['1 pending-install']);
  expect((await lab.get(LEASE)).spec).toMatchObject({
    holderIdentity: 'one.192-0-2-1.d8-system.pod',
    leaseDurationSeconds: 35,
  });
  expect(await lab.page('http://192.0.2.12:4222/healthz')).toMatchObject({ status: 200 });
  expect(await lab.page('http://192.0.2.12:4222/readyz')).toMatchObject({ status: 503 });

  await leader.stop('SIGKILL');
  // It spares the test the wait for the Lease to run out.
  await send('PATCH', LEASE, { spec: { leaseDurationSeconds: 2 } });
  await standby.printed('its release is pending-install');
  const finish = () =>
    lab.request('PATCH', '/api/v1/namespaces/default/pods/gate/status', { status: { phase: 'Succeeded' } });
  await expect.poll(() => finish().then(() => revisions('demo'))).toEqual(['1 deployed']);
  expect(await lab.data('demo')).toEqual({ a: '1' });

  await expect.poll(() => lab.lines('pids')).toHaveLength(2);
  await send('PATCH', LEASE, { spec: { holderIdentity: 'another' } });
  expect(await standby.done).toMatchObject({ status: 1, stderr: expect.stringContaining('has lost its Lease') });
  expect(() => process.kill(Number(lab.lines('pids')[1]), 0)).toThrow('ESRCH');
});

test("the debug pages need a token with the right, and only Fairlead's own Deployments are scaled and isolated", async () => {
  const lab = await platformCluster();
  const { page, send, kubectl } = lab;
  lab.addModule('demo', { 'templates/a.yaml': configMap('demo', { a: '1' }) });
  await lab.startPlatform();
  await lab.isReady('demo');
  const [reader, stranger] = [await lab.tokenFor('default', 'reader'), await lab.tokenFor('default', 'stranger')];
  await send('POST', '/apis/rbac.authorization.k8s.io/v1/namespaces/d8-system/roles', {
    metadata: { name: 'debug' },
    rules: [{ apiGroups: ['apps'], resources: ['deployments/debug'], verbs: ['get'] }],
  });
  await kubectl('-n d8-system create rolebinding debug --role=debug --serviceaccount=default:reader');
  for (const origin of ['https://192.0.2.1:4204', 'http://127.0.0.1:9652']) {
    const answers = await Promise.all(
      [undefined, 'forged', stranger].map((token) => page(`${origin}/global/values.json`, token)),
    );
    expect(answers.map(({ status }) => status)).toEqual([401, 401, 403]);
    await expect.poll(() => page(`${origin}/module/list.text`, reader)).toEqual({ status: 200, body: 'demo\n' });
  }
  const debug = (path: string) => page(`https://192.0.2.1:4204/${path}`, reader);
  const topics = ['values', 'config', 'patches', 'snapshots'];
  const paths = [
    'queue/list',
    'queue/main',
    'global/list',
    ...topics.flatMap((each) => [`global/${each}`, `module/demo/${each}`]),
  ];
  for (const path of paths)
    for (const suffix of ['json', 'yaml']) expect((await debug(`${path}.${suffix}`)).status, path).toBe(200);
  expect((await debug('module/resource-monitor.json')).body).toBe('{"d8-system/demo":1}');
  expect((await debug('module/demo/render')).body).toContain('kind: ConfigMap');
  expect(await debug('module/dmeo/values.json')).toMatchObject({
    status: 404,
    body: expect.stringContaining('did you mean demo'),
  });
  expect((await page('http://192.0.2.1:4222/module/demo/values.json')).status).toBe(404);

  const deployment = (name: string, labels: object) => {
    const template = { metadata: { labels: { app: name } }, spec: { containers: [{ name, image: 'a' }] } };
    return send('POST', DEPLOYMENTS, {
      metadata: { name, labels },
      spec: { selector: { matchLabels: { app: name } }, template },
    });
  };
  await deployment('deckhouse', { 'app.kubernetes.io/name': 'fairlead' });
  await deployment('webhook-handler', {});
  const own = async () => {
    const { replicas, template } = (await lab.get(`${DEPLOYMENTS}/deckhouse`)).spec;
    return [replicas, template.spec.containers[0].securityContext?.capabilities?.add];
  };
  await lab.configure('deckhouse', { version: 1, settings: { highAvailability: true } });
  await kubectl('-n d8-system create configmap chroot-mode');
  await expect.poll(own).toEqual([2, ['SYS_ADMIN', 'SYS_CHROOT']]);
  await lab.configure('deckhouse', {});
  await kubectl('-n d8-system delete configmap chroot-mode');
  await expect.poll(own).toEqual([1, undefined]);
  expect((await lab.get(`${DEPLOYMENTS}/webhook-handler`)).metadata.generation).toBe(1);
});
