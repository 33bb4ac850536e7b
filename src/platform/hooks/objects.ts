/** What a hook asks to be done to the cluster's objects. */
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { oneOf } from '../../api/fields.ts';
import { ApiError, hasStatus } from '../../kube/api-error.ts';
import type { AnyObject } from '../../kube/discovery.ts';
import { keyOf, type Kind, type Ref } from '../../kube/kind.ts';
import { check, isMapping } from '../../manifests/check.ts';
import { parseTyped } from '../../manifests/typed.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { applyJq } from '../jq.ts';
import { merge, parseJsonStream } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import type { Cluster } from './watch.ts';

const VARIABLE = '$KUBERNETES_PATCH_PATH';
const CREATIONS = ['Create', 'CreateIfNotExists', 'CreateOrUpdate'] as const;
const PROPAGATION = { Delete: 'Foreground', DeleteInBackground: 'Background', DeleteNonCascading: 'Orphan' } as const;
const PAYLOADS = { MergePatch: 'mergePatch', JSONPatch: 'jsonPatch', JQPatch: 'jqFilter' } as const;
const MAX_CONFLICTS = 5;
const DELETION = { everyMs: 100, withinMs: 60_000 };

function payload<T>(schema: z.ZodType<T>): z.ZodOptional<z.ZodType<T>> {
  return z
    .preprocess((value) => (typeof value === 'string' ? parseTyped(VARIABLE, value)[0] : value), schema)
    .optional();
}

const newObject = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  metadata: z.looseObject({ name: z.string().optional(), namespace: z.string().optional() }),
});

const operationSchema = z
  .strictObject({
    operation: oneOf([
      ...CREATIONS,
      ...(['Delete', 'DeleteInBackground', 'DeleteNonCascading', 'MergePatch', 'JSONPatch', 'JQPatch'] as const),
    ]),
    object: payload(newObject),
    apiVersion: z.string().optional(),
    kind: z.string().optional(),
    namespace: z.string().optional(),
    name: z.string().optional(),
    mergePatch: payload(z.looseObject({})),
    jsonPatch: payload(z.array(z.unknown())),
    jqFilter: z.string().optional(),
    subresource: z
      .string()
      .regex(/^\/?[a-z]*$/, { error: 'must be one word, such as status' })
      .transform((text) => text.replace('/', ''))
      .optional(),
    ignoreMissingObject: z.boolean().optional(),
    ignoreHookError: z.boolean().optional(),
  })
  .check(({ value, issues }) => {
    const { operation } = value;
    const own = Object.entries(PAYLOADS).flatMap(([name, field]) => (name === operation ? [field] : []));
    const needed = operation.startsWith('Create') ? (['object'] as const) : (['kind', 'name', ...own] as const);
    for (const field of needed)
      if (!value[field]) issues.push({ code: 'custom', input: value, path: [field], message: 'is missing' });
  });

export type ObjectOperation = z.infer<typeof operationSchema>;

/** Throws if any of them is malformed. */
export function parseOperations(text: string): ObjectOperation[] {
  return (parseJsonStream(text) ?? parseTyped(VARIABLE, text)).flat().map((document, index) => {
    const given = isMapping(document) && Object.entries(document).filter(([, value]) => value !== null);
    const { value, errors } = check(operationSchema, given ? Object.fromEntries(given) : document, 'warn');
    if (!value)
      throw new Error(`${VARIABLE}, operation ${index + 1}: ${errors.map(({ message }) => message).join('; ')}`);
    return value;
  });
}

async function despiteConflicts(write: () => Promise<unknown>): Promise<void> {
  for (let conflicts = 0; ; conflicts++) {
    try {
      await write();
      return;
    } catch (error) {
      if (!hasStatus(error, 409) || conflicts === MAX_CONFLICTS) throw error;
    }
  }
}

async function perform(
  { client }: Cluster,
  kind: Kind<AnyObject>,
  ref: Ref,
  { operation, object, mergePatch = {}, jsonPatch = [], jqFilter = '.', subresource }: ObjectOperation,
  signal: AbortSignal,
): Promise<unknown> {
  const options = { subresource, fieldManager: FIELD_MANAGER };
  const made = { ...object, metadata: { ...object?.metadata, namespace: ref.namespace } };
  switch (operation) {
    case 'Create':
      return client.create(kind, made, signal);
    case 'CreateIfNotExists':
      return client.create(kind, made, signal).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
    case 'CreateOrUpdate':
      return despiteConflicts(async () => {
        const resourceVersion = (await client.get(kind, ref, signal))?.metadata.resourceVersion;
        if (!resourceVersion) return client.create(kind, made, signal);
        return client.update(kind, ref, merge(made, { metadata: { resourceVersion } }), options, signal);
      });
    case 'MergePatch':
      return client.patch(kind, ref, mergePatch, options, signal);
    case 'JSONPatch':
      return client.patch(kind, ref, jsonPatch, { ...options, type: 'json' }, signal);
    case 'JQPatch':
      return despiteConflicts(async () => {
        const current = await client.get(kind, ref, signal);
        if (!current) throw new ApiError(404, 'it does not exist');
        const changed = await applyJq(jqFilter, current, signal);
        if (!isMapping(changed)) throw new Error('jqFilter must give one object');
        return client.update(kind, ref, changed, options, signal);
      });
    default: {
      const held = await client.delete(kind, ref, { propagationPolicy: PROPAGATION[operation] }, signal);
      const deadline = performance.now() + DELETION.withinMs;
      while (
        held &&
        operation === 'Delete' &&
        (await client.get(kind, ref, signal))?.metadata.uid === held.metadata.uid
      ) {
        if (performance.now() > deadline) throw new Error(`finalizers have held it for ${DELETION.withinMs / 1000} s`);
        await sleep(DELETION.everyMs, undefined, { signal });
      }
      return undefined;
    }
  }
}

/** In their order. It stops at the first that fails. */
export async function performOperations(
  cluster: Cluster,
  operations: readonly ObjectOperation[],
  signal: AbortSignal,
): Promise<void> {
  for (const operation of operations) {
    const { object } = operation;
    const { apiVersion, kind: kindName = '' } = object ?? operation;
    const { name = '', namespace } = object?.metadata ?? operation;
    try {
      const kind = await cluster.discovery.find(kindName, apiVersion);
      if (!kind) throw new Error('the cluster has no such kind');
      const ref = { name, namespace: kind.namespaced ? namespace || 'default' : undefined };
      await perform(cluster, kind, ref, operation, signal);
    } catch (error) {
      if (operation.ignoreMissingObject && hasStatus(error, 404)) continue;
      const target = `the ${kindName} ${keyOf({ name, namespace })}`;
      throw new Error(`${operation.operation} of ${target} failed: ${messageOf(error)}`, { cause: error });
    }
  }
}
