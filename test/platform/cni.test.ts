import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { platformCluster, writeFiles } from '../lab/platform.ts';
import { need } from '../lab/process.ts';

const MIGRATIONS = '/apis/network.deckhouse.io/v1alpha1/cnimigrations';
const PODS = '/api/v1/namespaces/default/pods';
const SETS = { flannel: 'flannel', cilium: 'agent', 'simple-bridge': 'simple-bridge' };
const setUrl = (cni: string) => `/apis/apps/v1/namespaces/d8-cni-${cni}/daemonsets/${SETS[cni]}`;

/** The plugins' modules have only a DaemonSet, and the test plays the kubelet and the DaemonSet controller. */
async function migrating(from: string, present: string[]) {
  need('/usr/sbin/iptables-nft', 'iptables');
  const lab = await platformCluster();
  const { send, get } = lab;
  for (const cni of present) {
    const [namespace, labels] = [`d8-cni-${cni}`, { app: 'a' }];
    await send('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    const spec = {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [{ name: 'a', image: 'a' }] } },
    };
    const files = {
      'templates/a.yaml': { apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: SETS[cni], namespace }, spec },
    };
    lab.addModule(`cni-${cni}`, cni === from ? files : { ...files, 'values.yaml': '' });
  }
  await send('POST', '/api/v1/nodes', {
    metadata: { name: 'edge', labels: { 'node-role.kubernetes.io/control-plane': '' } },
    spec: { podCIDRs: ['10.244.1.0/24'] },
  });
  await lab.startPlatform('--image registry.example.com/fairlead:1');
  await lab.isReady(`cni-${from}`);
  const node = await lab.addHost(1);
  const migration = async () => (await get(MIGRATIONS)).items[0];
  return {
    ...{ ...lab, node, migration },
    reaches: (phase: string) => expect.poll(async () => (await migration()).status?.phase).toBe(phase),

    /** Under the account that the hook has made for it. */
    async start(role: 'manager' | 'agent') {
      const url = `/apis/apps/v1/namespaces/d8-system/${role === 'agent' ? 'daemonsets' : 'deployments'}/cni-migration-${role}`;
      await expect.poll(() => get(url)).toBeDefined();
      const { serviceAccountName, containers } = (await get(url)).spec.template.spec;
      const args = containers[0].args
        .join(' ')
        .replace('/host', `${node.dir}/host --eviction-timeout 2s --batch-size 2`);
      return lab.daemon(
        args,
        { KUBECONFIG: await lab.kubeconfigFor('d8-system', serviceAccountName), NODE_NAME: 'edge' },
        node,
      );
    },

    async run(cni: string, numberReady: number) {
      await expect.poll(() => get(setUrl(cni))).toBeDefined();
      await send('PATCH', `${setUrl(cni)}/status`, {
        status: { desiredNumberScheduled: 1, currentNumberScheduled: 1, numberMisscheduled: 0, numberReady },
      });
    },
  };
}

test("a migration from Flannel outlives restarts, removes only Flannel's remains, and restarts each pod despite its budget", async () => {
  const lab = await migrating('flannel', ['flannel', 'simple-bridge']);
  const { fairlead, node, send, reaches } = lab;
  const root = writeFiles(node, 'host', {
    'etc/cni/net.d/10-net.conflist': { name: 'cbr0', plugins: [{ type: 'flannel' }] },
    'etc/cni/net.d/99-storage.conf': { name: 'storage', type: 'macvlan' },
    ...Object.fromEntries(
      ['networks/cbr0/1', 'networks/storage/1', 'results/cbr0-ab12-eth0', 'results/storage-ab12-net1', 'flannel/1'].map(
        (name) => [`var/lib/cni/${name}`, ''],
      ),
    ),
    'run/flannel/subnet.env': '',
  });
  await node.sh(`
    for link in cni0 flannel.1 docker0; do ip link add $link type bridge; done
    iptables-nft -N FLANNEL-FWD; iptables-nft -A FORWARD -m comment --comment 'flanneld forward' -j FLANNEL-FWD
    iptables-nft -A FORWARD -m comment --comment 'not -j FLANNEL-FWD at all' -j ACCEPT
    for chain in CNI-1 KUBE-SERVICES; do iptables-nft -t nat -N $chain; iptables-nft -t nat -A OUTPUT -j $chain; iptables-nft -t nat -A $chain -j RETURN; done`);
  await send('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  for (const name of ['a', 'b', 'guarded', 'hosted']) {
    const spec = {
      nodeName: 'edge',
      hostNetwork: name === 'hosted',
      terminationGracePeriodSeconds: 0,
      containers: [{ name: 'a', image: 'a' }],
    };
    await send('POST', PODS, { metadata: { name, labels: { name } }, spec });
    await send('PATCH', `${PODS}/${name}/status`, {
      status: { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] },
    });
  }
  await lab.kubectl('create poddisruptionbudget one --selector name=guarded --min-available 1');

  expect(await fairlead('cni-migration switch --to-cni cilium')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('cni-cilium is absent'),
  });
  expect((await fairlead('cni-migration switch --to-cni simple-bridge')).stdout).toMatch(
    /^cni-migration-\d{8}-\d{6} has begun/,
  );
  expect((await fairlead('cni-migration switch --to-cni simple-bridge')).status).toBe(2);
  const watch = lab.hub.startFairlead('cni-migration watch', { env: lab.env });
  const manager = await lab.start('manager');
  await watch.printed('Waits for PodsAnnotated on edge');
  const { global } = JSON.parse((await fairlead('module values global -o json')).stdout);
  expect(global.internal).toMatchObject({
    cniMigrationEnabled: true,
    cniMigrationName: (await lab.migration()).metadata.name,
  });
  const agent = await lab.start('agent');
  await reaches('EnablingTargetCNI');
  await Promise.all([manager.stop('SIGKILL'), agent.stop('SIGKILL')]);
  const pods = '/api/v1/namespaces/d8-cni-simple-bridge/pods';
  await send('POST', pods.replace('pods', 'serviceaccounts'), { metadata: { name: 'default' } });
  await send('POST', pods, {
    metadata: {
      name: 'new',
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'simple-bridge', uid: '1' }],
    },
    spec: { containers: [{ name: 'a', image: 'a' }] },
  });
  const pulls = (imageID: string, reason: string) =>
    send('PATCH', `${pods}/new/status`, {
      status: {
        containerStatuses: [
          { name: 'a', image: 'a', imageID, ready: false, restartCount: 0, state: { waiting: { reason } } },
        ],
      },
    });
  await pulls('', 'ImagePullBackOff');
  await lab.start('manager');
  await lab.run('simple-bridge', 0);
  await watch.printed('Waits for the images of the pods new');
  await pulls('sha256:1', 'CrashLoopBackOff');
  await reaches('CleaningNodes');
  for (const command of ['abort', 'cleanup']) expect((await fairlead(`cni-migration ${command}`)).status).toBe(2);
  const second = await lab.start('agent');
  await reaches('WaitingTargetCNI');

  const files = readdirSync(root, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  expect(files.map((each) => path.relative(root, path.join(each.parentPath, each.name))).sort()).toEqual([
    'etc/cni/net.d/99-storage.conf',
    'var/lib/cni/networks/storage/1',
    'var/lib/cni/results/storage-ab12-net1',
  ]);
  expect((await node.ip('link')).map(({ ifname }) => ifname)).toEqual(['lo', 'eth0', 'docker0']);
  expect((await node.sh('iptables-nft-save')).match(/^-A .*/gm)!.sort()).toEqual([
    '-A FORWARD -m comment --comment "not -j FLANNEL-FWD at all" -j ACCEPT',
    '-A KUBE-SERVICES -j RETURN',
    '-A OUTPUT -j KUBE-SERVICES',
  ]);
  expect((await lab.get(PODS)).items).toHaveLength(4);

  await lab.run('simple-bridge', 1);
  expect(await watch.done).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('✓ 8/8 Completed\nThe cluster runs simple-bridge.'),
  });
  expect((await lab.get(PODS)).items.map(({ metadata }) => metadata.name)).toEqual(['hosted']);
  expect(second.stderr.match(/deleting the pod \S+/g)).toEqual(['deleting the pod default/guarded,']);
  expect((await lab.migration()).status).toMatchObject({
    currentCNI: 'flannel',
    nodesTotal: 1,
    nodesSucceeded: 1,
    nodesFailed: 0,
  });
  await expect.poll(async () => (await lab.get('/apis/apps/v1/namespaces/d8-system/daemonsets')).items).toEqual([]);
  expect((await fairlead('cni-migration cleanup')).stdout).toBe('Deleted 1 migration.\n');
});

test("a migration from Cilium waits for Cilium's tool before it changes anything, and an abort brings Cilium back", async () => {
  const lab = await migrating('cilium', ['cilium', 'flannel']);
  const { fairlead, node, send, reaches } = lab;
  const begin = (name: string, annotations = {}) =>
    send('POST', MIGRATIONS, {
      apiVersion: 'network.deckhouse.io/v1alpha1',
      kind: 'CNIMigration',
      metadata: { name, annotations },
      spec: { targetCNI: 'flannel' },
    });
  await begin('first', { 'cni-migration.network.deckhouse.io/pause-before-phase': 'CleaningNodes' });
  const pods = [await lab.start('manager'), await lab.start('agent')];
  await expect
    .poll(async () => (await lab.migration()).status?.failedSummary)
    .toEqual([{ node: 'edge', reason: expect.stringContaining('cilium-dbg') }]);
  writeFiles(node, 'host', {
    'opt/cni/bin/cilium-dbg': `#!/bin/sh\necho "$*" >>${lab.hub.dir}/calls`,
    'etc/cni/net.d/05-cilium.conflist': '{}',
    'etc/cni/net.d/01-flannel.conflist': '{}',
  });
  await lab.run('flannel', 1);
  await expect
    .poll(async () => (await lab.migration()).status.conditions.at(-1).message)
    .toContain('pause-before-phase');
  expect(await lab.get(setUrl('cilium'))).toBeUndefined();
  expect((await fairlead('cni-migration abort')).status).toBe(0);
  await reaches('Aborted');
  expect(readdirSync(path.join(node.dir, 'host/etc/cni/net.d'))).toEqual(['05-cilium.conflist']);
  expect([!!(await lab.get(setUrl('cilium'))), await lab.get(setUrl('flannel')), lab.lines('calls')]).toEqual([
    true,
    undefined,
    ['--help'],
  ]);
  expect((await fairlead('cni-migration watch')).status).toBe(1);

  await expect.poll(() => lab.condition('cni-flannel')).toMatchObject({ reason: 'Disabled' });
  // Their accounts end with a migration, so the next one gets new pods.
  await expect
    .poll(() => lab.get('/api/v1/namespaces/d8-system/serviceaccounts/cni-migration-manager'))
    .toBeUndefined();
  await Promise.all(pods.map((pod) => pod.stop()));
  await begin('second');
  await Promise.all([lab.start('manager'), lab.start('agent'), lab.run('flannel', 1)]);
  expect((await fairlead('cni-migration watch')).status).toBe(0);
  expect([lab.lines('calls').at(-1), existsSync(path.join(node.dir, 'host/etc/cni/net.d/05-cilium.conflist'))]).toEqual(
    ['post-uninstall-cleanup --force', false],
  );
});

test('Simple bridge follows the nodes, adopts equal routes, spares others, and leaves nothing when it is migrated from', async () => {
  const lab = await migrating('simple-bridge', ['simple-bridge', 'flannel']);
  const { node, send } = lab;
  const plugins = Object.fromEntries(
    ['bridge', 'host-local', 'portmap', 'loopback'].map((name) => [`opt/cni/bin/${name}`, '']),
  );
  const root = writeFiles(node, 'host', plugins);
  const addNode = (name: string, n: number) =>
    send('POST', '/api/v1/nodes', {
      metadata: { name },
      spec: { podCIDRs: [`10.244.${n}.0/24`] },
      status: { addresses: [{ type: 'InternalIP', address: `192.0.2.1${n}` }] },
    });
  await node.sh('ip route add 10.244.3.0/24 via 192.0.2.99; ip route add 10.244.4.0/24 via 192.0.2.14');
  const bridge = lab.daemon(`cni-bridge --node-name edge --host-root ${root}`, {}, node);
  await bridge.printed('ready: pods get 10.244.1.0/24');
  await Promise.all([addNode('second', 2), addNode('third', 3), addNode('fourth', 4)]);
  const routes = async () =>
    (await node.ip('route show root 10.244.0.0/16')).map(
      ({ dst, gateway, protocol }) => `${dst} ${gateway} ${protocol}`,
    );
  await expect
    .poll(routes)
    .toEqual(['10.244.2.0/24 192.0.2.12 173', '10.244.3.0/24 192.0.2.99 undefined', '10.244.4.0/24 192.0.2.14 173']);
  await bridge.printed('cannot add the route 10.244.3.0/24');
  await expect
    .poll(async () => (await node.sh('iptables-nft-save -t nat')).match(/^-A .*/gm))
    .toEqual([
      '-A POSTROUTING -j CNI-SIMPLE-BRIDGE',
      ...[1, 2, 3, 4].map((n) => `-A CNI-SIMPLE-BRIDGE -d 10.244.${n}.0/24 -j RETURN`),
      '-A CNI-SIMPLE-BRIDGE -s 10.244.1.0/24 -j MASQUERADE',
    ]);
  await bridge.stop();
  for (const name of ['second', 'third', 'fourth']) await send('DELETE', `/api/v1/nodes/${name}`);

  await lab.fairlead('cni-migration switch --to-cni flannel');
  await Promise.all([lab.start('manager'), lab.start('agent'), lab.run('flannel', 1)]);
  await lab.reaches('Completed');
  expect([await routes(), readdirSync(path.join(root, 'etc/cni/net.d'))]).toEqual([
    ['10.244.3.0/24 192.0.2.99 undefined'],
    [],
  ]);
  expect(await node.sh('iptables-nft-save')).not.toContain('CNI-');
});
