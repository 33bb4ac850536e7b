// A cluster with applications in it, and the routers that serve them.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { withCluster } from '../cluster.js';
import { DIE_WITH_PARENT, FAIRLEAD, printed, residentMiB } from '../host.js';
import { route, ROUTES, service, SERVICES, slice, SLICES } from './objects.js';
import { startPods } from './pods.js';
import { visitor } from './visitor.js';

export const AT_ONCE = 16;
export const PORTS = { http: 8080, https: 8443, stats: 1936 };

export async function end(child) {
  child.kill('SIGTERM');
  await once(child, 'exit');
}

/** Fairlead's, and the sum of its children's. */
export function memoryOf(router) {
  const children = readFileSync(`/proc/${router.pid}/task/${router.pid}/children`, 'utf8').trim().split(' ');
  const [own, haproxy] = [residentMiB(router), children.reduce((sum, pid) => sum + residentMiB({ pid }), 0)];
  return { own, haproxy, total: own + haproxy };
}

export function withRouterLab(scratch, use) {
  return withCluster(
    scratch,
    async (cluster) => {
      const { hub, admin, dial } = cluster;
      await startPods(hub);
      const env = {
        KUBECONFIG: await cluster.kubeconfigOf('router'),
        ROUTER_SERVICE_HTTP_PORT: PORTS.http,
        ROUTER_SERVICE_HTTPS_PORT: PORTS.https,
        ROUTER_GRACEFUL_SHUTDOWN_DELAY: '0s',
      };
      return use({
        ...cluster,
        visitor: visitor(dial, PORTS.http, PORTS.https),
        async createApps(names) {
          await admin.createAll(
            SERVICES,
            names.map((name) => service(name)),
            AT_ONCE,
          );
          await admin.createAll(
            SLICES,
            names.map((name) => slice(name)),
            AT_ONCE,
          );
          await admin.createAll(
            ROUTES,
            names.map((name) => route(name)),
            AT_ONCE,
          );
        },
        /** With default settings, but for its ports. `reloads` has a line of its log for each. */
        startRouter() {
          const router = Object.assign(hub.start([...DIE_WITH_PARENT, ...FAIRLEAD, 'router'], env), { reloads: [] });
          router.stderr.on('data', (text) => router.reloads.push(...(String(text).match(/HAProxy is re[^"]*/g) ?? [])));
          return Object.assign(router, { ready: printed(router.stderr, 'ready: ') });
        },
      });
    },
    ['router.yaml'],
  );
}
