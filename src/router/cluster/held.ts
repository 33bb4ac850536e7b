/** What the router keeps of an API server's object. No version is ever skipped, so none is served after its time. */
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { ObjectMeta } from '../../api/fields.ts';
import { describeIssues, parseLeniently } from '../../api/lenient.ts';
import { metadata as kubeMetadata, type KubeObject } from '../../kube/kind.ts';

export interface Held<T, Status = undefined> extends KubeObject {
  /** Absent if it cannot be read. It has no version and no status, so that it changes only when it matters. */
  object: T | undefined;
  /** Why it cannot be read. */
  readonly problem: string | undefined;
  readonly status: Status;
  /** The field manager that last wrote the routers' entries in the status. */
  readonly writer: string | undefined;
}

export interface Reading<T, Status> {
  readonly schema: z.ZodType<T>;
  readonly status: (status: unknown, whole: unknown) => Status;
  /** What stands for an object that cannot be read. */
  readonly malformed?: (metadata: ObjectMeta, spec: unknown, problem: string) => T;
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const statusWrite = z.compile(
  z.object({
    manager: z.string().optional(),
    time: z.string().optional(),
    subresource: z.literal('status'),
    fieldsV1: z.unknown(),
  }),
);
const storedMetadata = z.compile(
  kubeMetadata
    .omit({ deletionTimestamp: true, finalizers: true, ownerReferences: true })
    .extend({ managedFields: z.array(z.custom<{ readonly subresource?: unknown }>()).optional() }),
);

function lastWriter(entries: readonly { readonly subresource?: unknown }[] = []): string | undefined {
  return entries
    .flatMap((entry) => (entry.subresource === 'status' ? (statusWrite.safeParse(entry).data ?? []) : []))
    .filter(({ fieldsV1 }) => JSON.stringify(fieldsV1 ?? {}).includes('"f:ingress"'))
    .sort((a, b) => Date.parse(a.time ?? '') - Date.parse(b.time ?? ''))
    .at(-1)?.manager;
}

export function heldSchema<T, Status>(reading: Reading<T, Status>): z.ZodType<Held<T, Status>> {
  let schema: z.ZodType<T> | undefined;
  return z.custom<Record<string, unknown>>().transform((raw): Held<T, Status> => {
    const { resourceVersion, generation, managedFields, ...metadata } = storedMetadata.parse(raw.metadata);
    const { name, namespace, uid, annotations } = metadata;
    const { status, ...rest } = raw;
    rest.metadata = metadata;
    // It repeats the whole object, private keys too.
    if (annotations && LAST_APPLIED in annotations) {
      metadata.annotations = Object.fromEntries(Object.entries(annotations).filter(([key]) => key !== LAST_APPLIED));
    }
    const { data, error } = parseLeniently((schema ??= z.compile(reading.schema)), rest);
    const problem = error && describeIssues(error);
    return {
      metadata: { name, namespace, uid, resourceVersion, generation },
      object: problem === undefined ? data : reading.malformed?.(metadata, rest.spec, problem),
      problem,
      status: reading.status(status, raw),
      writer: lastWriter(managedFields),
    };
  });
}

/** Whether a version is news to the router. If not, it takes over the old one's object, so the two compare as one. */
export function isNews<T>(now: Held<T, unknown> | undefined, before: Held<T, unknown> | undefined): boolean {
  if (!now || !before || now.problem !== before.problem || !isDeepStrictEqual(now.object, before.object)) return true;
  now.object = before.object;
  return false;
}
