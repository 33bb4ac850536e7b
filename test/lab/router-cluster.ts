/** A cluster whose routers run on its hub, under the roles in examples/cluster. */
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { Client } from './client.ts';
import { startCluster } from './cluster.ts';
import { startEcho, type EchoOptions } from './echo.ts';
import { ROOT } from './host.ts';
import type { Process } from './process.ts';
import { Sockets } from './sockets.ts';

export const ROUTER_USER = 'system:serviceaccount:fairlead:router';
const RBAC = 'rbac.authorization.k8s.io';

const API_VERSIONS = {
  Route: 'route.openshift.io/v1',
  Ingress: 'networking.k8s.io/v1',
  IngressClass: 'networking.k8s.io/v1',
  EndpointSlice: 'discovery.k8s.io/v1',
  ...Object.fromEntries(
    ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding'].map((kind) => [kind, `${RBAC}/v1`]),
  ),
};

/** `id` is `name` or `namespace/name`. */
export function urlOf(kind: string, id = '') {
  const [name, namespace = 'default'] = id.split('/').reverse();
  const scope = /^(Namespace|IngressClass|Cluster)/.test(kind) ? '' : `/namespaces/${namespace}`;
  const plural = kind.toLowerCase().replace(/ss$/, 'sse').replace(/s?$/, 's');
  return `${kind in API_VERSIONS ? `/apis/${API_VERSIONS[kind]}` : '/api/v1'}${scope}/${plural}/${name}`;
}

function descendantsOf(pid: number): number[] {
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
  return children.map(Number).flatMap((child) => [child, ...descendantsOf(child)]);
}

/** A role for an account in the namespace fairlead, with its binding. With no namespace it holds everywhere. */
export function grant(name: string, account: string, rules: object[], namespace?: string) {
  const kind = namespace ? 'Role' : 'ClusterRole';
  const shared = { apiVersion: `${RBAC}/v1`, metadata: { name, namespace } };
  const subjects = [{ kind: 'ServiceAccount', name: account, namespace: 'fairlead' }];
  return [
    { ...shared, kind, rules },
    { ...shared, kind: `${kind}Binding`, roleRef: { apiGroup: RBAC, kind, name }, subjects },
  ];
}

export async function routerCluster({ routeCrd = true, allSecrets = true } = {}) {
  const cluster = await startCluster();
  const { hub, request, kubectl } = cluster;
  const sockets = new Sockets(hub);
  const examples = ['router.yaml', ...(allSecrets ? ['router-secrets.yaml'] : [])];
  const manifests = examples.map((name) => readFileSync(path.join(ROOT, 'examples/cluster', name), 'utf8'));
  expect(await kubectl('apply -f -', manifests.join('---\n'))).toMatchObject({ status: 0 });
  const kubeconfig = await cluster.kubeconfigFor('fairlead', 'router');

  /** `edit` may change the CRD first. */
  async function installCrd(edit?: (crd) => void) {
    const [crd] = JSON.parse((await hub.fairlead('crds --only router -o json')).stdout).items;
    edit?.(crd);
    const url = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${crd.metadata.name}?fieldManager=test`;
    const { status, body } = await request('PATCH', url, crd, 'application/apply-patch+yaml');
    expect(status, body.message).toBeLessThan(300);
    await expect.poll(async () => (await request('GET', urlOf('Route'))).status).toBe(200);
  }
  if (routeCrd) await installCrd();

  const started: Process[] = [];
  function launch(flags = '', env: Record<string, string> = {}) {
    const n = started.length;
    const ports = { ROUTER_SERVICE_HTTP_PORT: `${8000 + n}`, ROUTER_SERVICE_HTTPS_PORT: `${8400 + n}` };
    const quick = { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '0s', ROUTER_THREADS: '1', ROUTER_MAX_CONNECTIONS: '2000' };
    const router = hub.startFairlead(`router ${flags}`.trim(), {
      env: { KUBECONFIG: kubeconfig, STATS_PORT: `${1936 + n}`, ...ports, ...quick, ...env },
    });
    started.push(router);
    const stats = new Client(sockets, { port: 1936 + n });
    return Object.assign(router, {
      port: 8000 + n,
      http: new Client(sockets, { port: 8000 + n }),
      https: new Client(sockets, { port: 8400 + n, tls: {} }),
      stats,
      /** Its HAProxy stands still during `work`, and so takes no change. */
      async withProxyFrozen(work: () => Promise<void>) {
        const proxies = descendantsOf(router.pid);
        for (const pid of proxies) process.kill(pid, 'SIGSTOP');
        await work().finally(() => proxies.forEach((pid) => process.kill(pid, 'SIGCONT')));
      },
      isReady: () =>
        stats.get('router/healthz/ready').then(
          ({ status }) => status === 200,
          () => false,
        ),
    });
  }

  const get = async (kind: string, id?: string) => (await request('GET', urlOf(kind, id))).body;
  const entries = async (id: string) => (await get('Route', id)).status?.ingress ?? [];
  /** By router name: True, or the reason of the refusal. */
  const admissions = async (id: string) =>
    Object.fromEntries(
      (await entries(id)).map(({ routerName, conditions }) => {
        const { status, reason } = conditions.find(({ type }) => type === 'Admitted');
        return [routerName, reason ?? status];
      }),
    );
  const addresses = async (id: string) => (await get('Ingress', id)).status.loadBalancer.ingress ?? [];

  return {
    ...cluster,
    sockets,
    installCrd,
    launch,
    get,
    entries,
    admissions,
    addresses,
    async start(flags?: string, env?: Record<string, string>) {
      const router = launch(flags, env);
      await router.printed('ready: ');
      return router;
    },
    pod: (name: string, options?: EchoOptions) => startEcho(sockets, name, '192.0.2.1', options),
    async put(...objects) {
      for (const object of objects.flat()) {
        const { name, namespace = 'default' } = object.metadata;
        const url = `${urlOf(object.kind, `${namespace}/${name}`)}?fieldManager=test&force=true`;
        const { status, body } = await request('PATCH', url, object, 'application/apply-patch+yaml');
        expect(status, body.message).toBeLessThan(300);
      }
    },
    async setStatus(kind: string, id: string, status: object) {
      const answer = await request('PATCH', `${urlOf(kind, id)}/status`, { status });
      expect(answer.status, answer.body.message).toBe(200);
    },
    remove: (kind: string, id: string) => request('DELETE', urlOf(kind, id)),
    admitted: (id: string, by: Record<string, string> = { public: 'True' }) =>
      expect.poll(() => admissions(id), { message: id }).toEqual(by),
    listed: (id: string, ...wanted: object[]) =>
      expect
        .poll(async () => (await addresses(id)).map((each) => JSON.stringify(each)).sort(), { message: id })
        .toEqual(wanted.map((each) => JSON.stringify(each)).sort()),
    /** The reasons of a Route's or Ingress's events. A restarted API server may report on a Service of that name. */
    async events(id: string): Promise<string[]> {
      const [name, namespace = 'default'] = id.split('/').reverse();
      const { items } = await get('Event', `${namespace}/`);
      const own = items.filter(
        ({ involvedObject }) => involvedObject.name === name && involvedObject.kind !== 'Service',
      );
      return own.map(({ reason }) => reason).sort();
    },
    /** The routers' attempts to write a status, of one object or of all. */
    statusWrites: (name?: string) =>
      cluster
        .writes()
        .filter((write) => write.user === ROUTER_USER && write.resource.endsWith('/status'))
        .filter((write) => name === undefined || write.name === name),
    logs: () => started.map(({ stdout, stderr }) => stdout + stderr).join(''),
  };
}
