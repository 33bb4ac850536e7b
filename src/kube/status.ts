/** Conditions, and status that is written only when it changes. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { hasStatus } from './api-error.ts';
import type { Client } from './client.ts';
import type { Kind, KubeObject } from './kind.ts';

export interface Condition {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason?: string;
  readonly message?: string;
  readonly observedGeneration?: number;
  readonly lastTransitionTime?: string;
  readonly lastHeartbeatTime?: string;
  readonly lastProbeTime?: string;
}

export const condition: z.ZodType<Condition> = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().optional(),
  message: z.string().optional(),
  observedGeneration: z.number().optional(),
  lastTransitionTime: z.string().optional(),
  lastHeartbeatTime: z.string().optional(),
  lastProbeTime: z.string().optional(),
});

const MAX_CONFLICTS = 5;

/** In whole seconds, as the API server stores times. */
export function timestamp(time: Date): string {
  return time.toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Sets one condition. Its transition time moves only with its status, and its heartbeat only with any change. */
export function withCondition(
  conditions: readonly Condition[] | undefined,
  wanted: Omit<Condition, 'lastTransitionTime' | 'lastHeartbeatTime'>,
  now: Date,
): Condition[] {
  const all = conditions ?? [];
  const old = all.find(({ type }) => type === wanted.type);
  const fields = ['status', 'reason', 'message', 'observedGeneration'] as const;
  // Built-in kinds drop an empty text, so it equals an absent one.
  if (old && fields.every((field) => (old[field] ?? '') === (wanted[field] ?? ''))) return [...all];
  const since = old?.status === wanted.status ? old.lastTransitionTime : undefined;
  const next = { ...wanted, lastTransitionTime: since ?? timestamp(now), lastHeartbeatTime: timestamp(now) };
  return old ? all.map((each) => (each === old ? next : each)) : [...all, next];
}

/** JSON has no undefined fields, so they make no difference. */
function sameJson(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a ?? {})), JSON.parse(JSON.stringify(b ?? {})));
}

/**
 * Applies the whole status, unless the object has it already. Gives the written object, or undefined if nothing was
 * written: the status was the same, or the object has gone, or another has taken its name.
 */
export async function writeStatus<T extends KubeObject & { readonly status?: unknown }>(
  client: Client,
  kind: Kind<T>,
  object: T,
  status: object,
  fieldManager: string,
  signal?: AbortSignal,
): Promise<T | undefined> {
  const { name, namespace, uid } = object.metadata;
  const ref = { name, namespace };
  let current: T | undefined = object;
  for (let conflicts = 0; current?.metadata.uid === uid && !sameJson(current.status, status); conflicts++) {
    // The version is the precondition, since a custom resource's status takes no notice of the uid.
    const body = { metadata: { resourceVersion: current.metadata.resourceVersion }, status };
    try {
      return await client.apply(kind, ref, body, { fieldManager, subresource: 'status' }, signal);
    } catch (error) {
      if (!hasStatus(error, 404, 409) || conflicts === MAX_CONFLICTS) throw error;
      current = await client.get(kind, ref, signal);
    }
  }
  return undefined;
}
