/** Events, which `kubectl describe` shows under their object. */
import * as z from 'zod';
import type { Client } from './client.ts';
import { metadata, type Kind, type KubeObject } from './kind.ts';
import { timestamp } from './status.ts';

export interface EventDetails {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  readonly component: string;
  /** Lower-case letters and digits. A second event with this ID on one object fails with 409, whoever sends it. */
  readonly id?: string;
}

const EVENTS: Kind<KubeObject> = {
  apiVersion: 'v1',
  kind: 'Event',
  plural: 'events',
  namespaced: true,
  schema: z.object({ metadata }),
};

const MAX_MESSAGE = 1024;

/** Each call makes one event, so call it on a change and not on each pass. */
export async function recordEvent(
  client: Client,
  { apiVersion, kind }: Kind<unknown>,
  object: KubeObject,
  { type, reason, message, component, id }: EventDetails,
  signal?: AbortSignal,
): Promise<void> {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const now = timestamp(new Date());
  const prefix = `${name.slice(0, 200).replace(/\.$/, '')}-`;
  const event = {
    // The server takes the events of a cluster-scoped object in the default namespace only.
    metadata: { ...(id ? { name: prefix + id } : { generateName: prefix }), namespace: namespace ?? 'default' },
    involvedObject: { apiVersion, kind, name, namespace, uid, resourceVersion },
    type,
    reason,
    message: message.length > MAX_MESSAGE ? `${message.slice(0, MAX_MESSAGE - 1)}…` : message,
    source: { component },
    reportingComponent: component,
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  };
  await client.create(EVENTS, event, signal);
}
