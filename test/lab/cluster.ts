/** A throwaway cluster: a real API server on a hub, and hosts on the hub's bridge. It has no controller manager. */
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { kubernetesProgram } from '../../scripts/setup/kubernetes.js';
import { API_SERVER, ControlPlane } from './cluster-servers.js';
import { bareHost } from './host.ts';
import { Sockets } from './sockets.ts';

export { API_SERVER };

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

/** Call it inside a test; the cluster ends with that test. `flags` go to the API server. */
export async function startCluster(flags: string[] = []) {
  const kubectlPath = kubernetesProgram('kubectl');
  const hub = await bareHost();
  // A bridge with no address of its own takes its lowest port's, which would change as hosts join.
  await hub.sh(`
    ip link add br0 address 02:00:00:00:00:01 up type bridge
    ip address add 192.0.2.1/24 dev br0
    ip address add ${API_SERVER.host}/32 dev lo`);
  const sockets = new Sockets(hub);
  const servers = new ControlPlane({ dir: hub.dir, enter: hub.enter, dial: (to) => sockets.connect(to), flags });
  onTestFinished(() => servers.stop());
  await servers.start();

  const request = (method: string, url: string, body?: string | object, contentType?: string) =>
    servers.request(method, url, body, contentType);

  /** A real token of a service account. The account and its namespace are made if they are missing. */
  async function tokenFor(namespace: string, serviceAccount: string): Promise<string> {
    const accounts = `/api/v1/namespaces/${namespace}/serviceaccounts`;
    await request('POST', '/api/v1/namespaces', { metadata: { name: namespace } });
    await request('POST', accounts, { metadata: { name: serviceAccount } });
    const { status, body } = await request('POST', `${accounts}/${serviceAccount}/token`, { spec: {} });
    if (status !== 201) throw new Error(`no token for ${namespace}/${serviceAccount}: ${body.message}`);
    return body.status.token;
  }

  return {
    hub,
    /** The admin's. */
    kubeconfig: servers.kubeconfig,
    request,
    tokenFor,
    writeKubeconfig: (name: string, user: object, namespace?: string) => servers.writeKubeconfig(name, user, namespace),
    stopApiServer: () => servers.stopApiServer(),
    startApiServer: () => servers.startApiServer(),
    writes: () => servers.writes(),

    /** Runs kubectl as the admin. The arguments are split at spaces. */
    kubectl(args: string, input?: string) {
      const env = { KUBECONFIG: servers.kubeconfig, KUBECACHEDIR: path.join(hub.dir, 'kubectl-cache') };
      return hub.run([kubectlPath, ...args.split(' ')], { input, env });
    },

    /** A host at 192.0.2.1n that reaches the API server by its default route. No Node object is made. */
    async addHost(n: number) {
      const host = await hub.connect(`host${n}`, [], [`192.0.2.${10 + n}/24`]);
      await hub.sh(`ip link set host${n} master br0`);
      await host.sh('ip route add default via 192.0.2.1');
      return host;
    },

    async kubeconfigFor(namespace: string, serviceAccount: string) {
      const token = await tokenFor(namespace, serviceAccount);
      return servers.writeKubeconfig(`${namespace}.${serviceAccount}`, { token }, namespace);
    },
  };
}
