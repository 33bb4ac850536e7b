/** A cluster's routers and agents, and asking them through the API server's proxy. It only reads. */
import * as z from 'zod';
import { hasStatus } from '../kube/api-error.ts';
import type { Client } from '../kube/client.ts';
import { collectionPath, metadata, type Kind } from '../kube/kind.ts';
import { listAll } from '../kube/list-watch.ts';
import { messageOf } from '../telemetry/errors.ts';
import { INSPECT_PATH, POD_UID_HEADER } from '../telemetry/inspection.ts';

/** Its value is the kind of daemon, which answers on the container's port `metrics`. */
const LABEL = 'fairlead.io/inspect';
const TIMEOUT_MS = 10_000;

const pod = z.object({
  metadata,
  spec: z.object({
    nodeName: z.string().optional(),
    hostNetwork: z.boolean().optional(),
    containers: z.array(
      z.object({ ports: z.array(z.object({ name: z.string().optional(), containerPort: z.int() })).optional() }),
    ),
  }),
  status: z
    .object({ phase: z.string().optional(), podIP: z.string().optional(), hostIP: z.string().optional() })
    .optional(),
});

export type Pod = z.infer<typeof pod>;

const PODS: Kind<Pod> = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true, schema: pod };

/** Where the charts put them. */
const HOMES = { router: 'openshift-ingress', agent: 'd8-static-routing-manager' } as const;

/** Those that run, by name. A caller who may not list all pods gets those of the charts' namespace. */
export async function findPods(client: Client, daemon: keyof typeof HOMES, node?: string): Promise<Pod[]> {
  const fieldSelector = ['status.phase=Running', ...(node === undefined ? [] : [`spec.nodeName=${node}`])].join(',');
  const selection = { labelSelector: `${LABEL}=${daemon}`, fieldSelector };
  const pods = await listAll(client, PODS, selection).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    return listAll(client, PODS, { ...selection, namespace: HOMES[daemon] });
  });
  return pods.sort((a, b) => a.metadata.name.localeCompare(b.metadata.name));
}

export async function askPod<T>(
  client: Client,
  { metadata: { name, namespace, uid }, spec }: Pod,
  topic: string,
  question: object,
  answer: z.ZodType<T>,
): Promise<T> {
  try {
    const port = spec.containers.flatMap(({ ports = [] }) => ports).find((each) => each.name === 'metrics');
    if (!port) throw new Error('it has no port named metrics');
    return answer.parse(
      await client.transport.json({
        method: 'GET',
        path: `${collectionPath(PODS, namespace)}/${name}:${port.containerPort}/proxy${INSPECT_PATH}${topic}`,
        query: { question: JSON.stringify(question) },
        headers: { [POD_UID_HEADER]: uid },
        lane: 'objects',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      }),
    );
  } catch (error) {
    throw new Error(`cannot ask the pod ${namespace ?? ''}/${name}: ${messageOf(error)}`, { cause: error });
  }
}
