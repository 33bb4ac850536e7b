/** A cluster with Fairlead's CRDs, and three nodes. Each component runs under its own role from examples/cluster. */
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { startCluster } from './cluster.ts';
import { ROOT } from './host.ts';
import type { Process } from './process.ts';
import { routesIn, startMonitor } from './routing.ts';

export const NAMES = ['node-1', 'node-2', 'node-3'];
/** Through a gateway that nobody is. */
export const CUT_OFF = { destination: '203.0.113.5/32', gateway: '192.0.2.99' };

export function urlOf(kind: string, name = '') {
  if (kind === 'Node') return `/api/v1/nodes/${name}`;
  if (kind.endsWith('Uplink')) return `/apis/fairlead.io/v1alpha1/${kind.toLowerCase()}s/${name}`;
  return `/apis/${kind.startsWith('SDN') ? 'internal.' : ''}network.deckhouse.io/v1alpha1/${kind.toLowerCase()}s/${name}`;
}

/** node-1 is the control plane, so that the order of the waves is not that of the names. */
export async function routedCluster() {
  const cluster = await startCluster();
  const { request, kubectl, hub } = cluster;
  const manifests = `${(await hub.fairlead('crds')).stdout}\n---\n${readFileSync(path.join(ROOT, 'examples/cluster/rbac.yaml'), 'utf8')}`;
  expect(await kubectl('apply -f -', manifests)).toMatchObject({ status: 0 });
  await kubectl('wait --for=condition=Established crd --all');
  const [forController, forAgent] = [
    await cluster.kubeconfigFor('fairlead', 'controller'),
    await cluster.kubeconfigFor('fairlead', 'agent'),
  ];
  const hosts = [];
  const addNode = async (n: number, labels = {}) => {
    hosts[n - 1] = await cluster.addHost(n);
    await request('POST', urlOf('Node'), { metadata: { name: `node-${n}`, labels } });
  };
  for (const n of [1, 2, 3]) await addNode(n, n === 1 ? { 'node-role.kubernetes.io/control-plane': '' } : {});

  const started: Process[] = [];
  const launchAgent = (n: number) => {
    started.push(
      hosts[n - 1].startFairlead('agent', {
        env: { MODE: 'kubernetes', NODE_NAME: `node-${n}`, KUBECONFIG: forAgent },
      }),
    );
    return started.at(-1)!;
  };
  const get = async (kind: string, name?: string) => (await request('GET', urlOf(kind, name))).body;
  const status = async (name: string, kind = 'RoutingTable') => {
    const { metadata, status: found } = await get(kind, name);
    return found?.observedGeneration === metadata?.generation ? { ...found, ...found?.conditions?.[0] } : undefined;
  };
  return {
    ...cluster,
    hosts,
    addNode,
    launchAgent,
    get,
    /** The status and its Ready condition in one, if they are of the current generation. */
    status,
    async startAgent(n: number) {
      const agent = launchAgent(n);
      await agent.printed('ready: ');
      return agent;
    },
    startController(flags = '') {
      started.push(hub.startFairlead(`controller ${flags}`.trim(), { env: { KUBECONFIG: forController } }));
      return started.at(-1)!;
    },
    async put(object) {
      const url = `${urlOf(object.kind, object.metadata.name)}?fieldManager=test&force=true`;
      const answer = await request('PATCH', url, object, 'application/apply-patch+yaml');
      expect(answer.status, answer.body.message).toBeLessThan(300);
    },
    patch: (kind: string, name: string, change: object) => request('PATCH', urlOf(kind, name), change),
    remove: (kind: string, name: string) => request('DELETE', urlOf(kind, name)),
    ready: (name: string, kind?: string) => expect.poll(() => status(name, kind)).toMatchObject({ status: 'True' }),
    /** Each node's routes in a table, apart from its default route. */
    routes: (table = 100) =>
      Promise.all(
        hosts.map(async (host) => (await routesIn(host, table)).filter((line) => !line.startsWith('default'))),
      ),
    /** What the components' roles did not allow. */
    forbidden: () => started.flatMap(({ stderr }) => stderr.split('\n').filter((line) => /forbidden/i.test(line))),
  };
}

/** Everything running, and ready. */
export async function runningCluster(controllerFlags = '') {
  const cluster = await routedCluster();
  const agents = await Promise.all([1, 2, 3].map(cluster.startAgent));
  const controller = cluster.startController(controllerFlags);
  await controller.printed('ready: ');
  return { ...cluster, agents, controller };
}

/** Each host's route events from now on. */
export async function monitors(hosts) {
  const started = await Promise.all(hosts.map((host) => startMonitor(host, '-4 -N monitor route')));
  return (pattern) => started.map(({ stdout }) => stdout.split('\n').filter((line) => pattern.test(line)).length);
}
