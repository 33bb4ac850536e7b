/** A cluster with a kind of its own to experiment on, and clients and informers that live in the test's process. */
import { expect, onTestFinished } from 'vitest';
import * as z from 'zod';
import { connect } from '../../src/kube/client.ts';
import { Informer } from '../../src/kube/informer.ts';
import { metadata } from '../../src/kube/kind.ts';
import { condition } from '../../src/kube/status.ts';
import { createLogger } from '../../src/telemetry/log.ts';
import { startCluster } from '../lab/cluster.ts';
import type { Host } from '../lab/host.ts';
import { Sockets } from '../lab/sockets.ts';

export const WIDGETS = {
  apiVersion: 'lab.example/v1',
  kind: 'Widget',
  plural: 'widgets',
  namespaced: false,
  schema: z.object({
    metadata,
    spec: z.object({ size: z.number(), colour: z.string().optional() }),
    status: z.object({ count: z.number().optional(), conditions: z.array(condition).optional() }).optional(),
  }),
};

export const widget = (name: string, size: unknown = 1, more = {}) => ({ metadata: { name, ...more }, spec: { size } });

export async function clientOn(host: Host, kubeconfig: string) {
  const sockets = new Sockets(host);
  const client = await connect({ KUBECONFIG: kubeconfig }, (address) => sockets.connect(address));
  onTestFinished(() => client.close());
  return client;
}

export async function widgetCluster(flags?: string[]) {
  const cluster = await startCluster(flags);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await cluster.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'widgets.lab.example' },
    spec: {
      group: 'lab.example',
      scope: 'Cluster',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
  await expect.poll(async () => (await cluster.request('GET', '/apis/lab.example/v1/widgets')).status).toBe(200);
  return { cluster, admin: await clientOn(cluster.hub, cluster.kubeconfig) };
}

export function recordedLog() {
  const lines: string[] = [];
  const log = createLogger({ level: 'debug', format: 'json', write: (line) => lines.push(JSON.parse(line).msg) });
  return { log, logged: (text: string) => lines.filter((line) => line.includes(text)) };
}

/** Runs something until the test ends, or until the function that it gives is called. */
export function background(run: (signal: AbortSignal) => Promise<void>) {
  const stopper = new AbortController();
  const running = run(stopper.signal);
  const stop = () => (stopper.abort(), running);
  onTestFinished(stop);
  return stop;
}

/** Records each change as `name before>now`, by size, and how many objects the cache held at the time. */
export function startInformer(client, selection = {}, kind = WIDGETS) {
  const { log, logged } = recordedLog();
  const changes: string[] = [];
  const counts: number[] = [];
  const informer = new Informer(client, kind, {
    ...selection,
    log,
    onChange(now, before) {
      changes.push(`${(now ?? before).metadata.name} ${before?.spec?.size ?? ''}>${now?.spec?.size ?? ''}`);
      counts.push(informer.list().length);
    },
  });
  return { informer, changes, counts, logged, stop: background((signal) => informer.run(signal)) };
}
