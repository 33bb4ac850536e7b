// A fresh API server with Fairlead's CRDs on a hub, and nodes on the hub's bridge. Each component has its own role.
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from '../scripts/checkout.js';
import { installKubernetes, kubernetesProgram } from '../scripts/setup/kubernetes.js';
import { API_SERVER, ControlPlane } from '../test/lab/cluster-servers.js';
import { apiClient } from './api-client.js';
import { dialerIn } from './dial.js';
import { DIE_WITH_PARENT, FAIRLEAD, printed, withHost } from './host.js';

export const NODES = '/api/v1/nodes';
export const TABLES = '/apis/network.deckhouse.io/v1alpha1/routingtables';
export const NODE_TABLES = '/apis/internal.network.deckhouse.io/v1alpha1/sdninternalnoderoutingtables';

const HUB = `ip link delete eth0; ip link add br0 address 02:00:00:00:00:01 up type bridge; ip address add 192.0.2.10/32 dev lo
  ip address add 192.0.2.1/24 dev br0; ip address add ${API_SERVER.host}/32 dev lo`;

/** It selects every node. */
export function routingTable(name, ipRoutingTableID, routes) {
  const spec = { nodeSelector: {}, ipRoutingTableID, routes };
  return { apiVersion: 'network.deckhouse.io/v1alpha1', kind: 'RoutingTable', metadata: { name }, spec };
}

async function install(hub, dir, kubeconfig, examples) {
  const kubectl = (...args) =>
    hub.run([kubernetesProgram('kubectl'), `--kubeconfig=${kubeconfig}`, `--cache-dir=${dir}/cache`, ...args]);
  const crds = path.join(dir, 'crds.yaml');
  writeFileSync(crds, (await hub.run([...FAIRLEAD, 'crds'])).stdout);
  await kubectl('apply', '-f', crds, ...examples.flatMap((name) => ['-f', path.join(ROOT, 'examples/cluster', name)]));
  await kubectl('wait', '--for=condition=Established', 'crd', '--all');
}

/** Gives what starts a command on the new host. */
async function addHost(hub, n) {
  const holder = hub.start(['unshare', '--net', 'sh', '-c', 'echo up; exec cat']);
  await printed(holder.stdout, 'up');
  const enter = ['nsenter', '--target', String(holder.pid), '--net'];
  const link = `ip link add host${n} up master br0 type veth peer name eth0 netns ${holder.pid}`;
  const setUp = `ip link set lo up; ip link set eth0 up
    ip address add 192.0.2.${10 + n}/24 dev eth0; ip route add default via 192.0.2.1`;
  await hub.run(['sh', '-ec', link]);
  await hub.run([...enter, 'sh', '-ec', setUp]);
  return (command, env) => hub.start([...enter, ...DIE_WITH_PARENT, ...command], env);
}

async function whenReady(child) {
  await printed(child.stderr, 'ready: ');
  return child;
}

/** `examples` are the files of examples/cluster to apply. */
export function withCluster(scratch, use, examples = ['rbac.yaml']) {
  installKubernetes();
  return withHost(scratch, async (hub) => {
    await hub.run(['sh', '-ec', HUB]);
    const [dir, dial, clients] = [mkdtempSync(path.join(scratch, 'cluster-')), dialerIn(hub), []];
    const servers = new ControlPlane({ dir, enter: hub.enter, dial });
    const clientWith = (token) => clients[clients.push(apiClient({ dial, ca: readFileSync(servers.ca), token })) - 1];
    const tokenOf = async (account) => {
      const url = `/api/v1/namespaces/fairlead/serviceaccounts/${account}/token`;
      return (await servers.request('POST', url, { spec: {} })).body.status.token;
    };
    const kubeconfigOf = async (account, name = account) =>
      servers.writeKubeconfig(name, { token: await tokenOf(account) }, 'fairlead');
    try {
      await servers.start();
      await install(hub, dir, servers.kubeconfig, examples);
      const admin = clientWith(JSON.parse(readFileSync(servers.kubeconfig, 'utf8')).users[0].user.token);
      return await use({
        ...{ admin, hub, dial, kubeconfigOf },
        adminKubeconfig: servers.kubeconfig,
        clientAs: async (account) => clientWith(await tokenOf(account)),
        async startController() {
          const env = { KUBECONFIG: await kubeconfigOf('controller') };
          return whenReady(hub.start([...DIE_WITH_PARENT, ...FAIRLEAD, 'controller'], env));
        },
        /** A host, its Node object and its agent. */
        async addNode(n) {
          const [name, start] = [`node-${n}`, await addHost(hub, n)];
          await admin.call('POST', NODES, { metadata: { name } });
          const env = {
            MODE: 'kubernetes',
            NODE_NAME: name,
            KUBECONFIG: await kubeconfigOf('agent', name),
            FAIRLEAD_STATE_DIR: mkdtempSync(path.join(dir, 'state-')),
          };
          return { start, agent: await whenReady(start([...FAIRLEAD, 'agent'], env)) };
        },
      });
    } finally {
      for (const client of clients) client.close();
      await servers.stop();
    }
  });
}
