import { expect, test } from 'vitest';
import { onEachNode } from '../nodes.ts';
import { fairlead, isReady, moduleConfig } from '../platform.ts';
import { apply, list, sh } from '../site.ts';

const labels = { app: 'peer' };

/** It tells each client the address that it came from. */
const SERVE = `trap exit TERM; mkdir -p /www/cgi-bin
  printf '#!/bin/sh\\necho; echo $REMOTE_ADDR' >/www/cgi-bin/client; chmod +x /www/cgi-bin/client
  httpd -f -p 0.0.0.0:8080 -h /www & wait`;

async function peers() {
  await sh('kubectl rollout status daemonset/peer --timeout 3m');
  return list('pods -l app=peer');
}

const seenAs = (pod, address: string) =>
  sh(`kubectl exec ${pod.metadata.name} -- busybox timeout 5 wget -qO- http://${address}/cgi-bin/client`);

test('the cluster migrates from Flannel to Simple bridge, and its restarted pods reach each other', async () => {
  const container = {
    name: 'peer',
    image: 'busybox',
    command: ['sh', '-c', SERVE],
    readinessProbe: { tcpSocket: { port: 8080 }, periodSeconds: 1 },
  };
  const template = { metadata: { labels }, spec: { containers: [container] } };
  await apply(
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name: 'peer' },
      spec: { selector: { matchLabels: labels }, template },
    },
    {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { name: 'peer' },
      spec: { selector: labels, ports: [{ port: 8080 }] },
    },
  );
  await moduleConfig('cni-flannel', { enabled: true });
  await isReady('cni-flannel');
  const links = async () => (await onEachNode((node) => node.ip('link'))).flat().map(({ ifname }) => ifname);
  await expect.poll(async () => (await links()).filter((name) => name === 'flannel.1')).toHaveLength(3);
  const before = (await peers()).map(({ metadata }) => metadata.uid);

  await fairlead('cni-migration switch --to-cni simple-bridge');
  expect(await fairlead('cni-migration watch')).toContain('The cluster runs simple-bridge.');

  const pods = await peers();
  expect(pods.map(({ metadata }) => before.includes(metadata.uid))).toEqual([false, false, false]);
  for (const from of pods)
    for (const to of pods) expect(await seenAs(from, `${to.status.podIP}:8080`)).toBe(`${from.status.podIP}\n`);
  const [{ spec }] = await list('services --field-selector metadata.name=peer');
  await expect.poll(() => seenAs(pods[0], `${spec.clusterIP}:8080`)).toMatch(/^10\.244\./);

  expect(await links()).not.toContain('flannel.1');
  expect(await onEachNode(async (node) => (await node.ip('route show proto 173')).length)).toEqual([2, 2, 2]);
  for (const { metadata } of await list('pods -n d8-cni-simple-bridge')) {
    const left = await sh(
      `kubectl -n d8-cni-simple-bridge exec ${metadata.name} -- sh -c 'ls /host/etc/cni/net.d; iptables-save'`,
    );
    expect(left).not.toMatch(/flannel/i);
    expect(left).toMatch(/^10-simple-bridge.conflist$[^]*^-A KUBE-SERVICES /m);
  }
});

test('after the migration the platform works again, and removes its agents', async () => {
  await sh('kubectl -n d8-system rollout status deployment/deckhouse --timeout 3m');
  await expect
    .poll(() => list('pods -n d8-system -l "app in (cni-migration-agent, cni-migration-manager)"'))
    .toEqual([]);
  expect(await fairlead('cni-migration cleanup')).toBe('Deleted 1 migration.\n');
  await isReady('cni-simple-bridge');
});
