/** What Fairlead needs to know of a kind of object, and the metadata that every object has. */
import * as z from 'zod';

const ownerReference = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string(),
  controller: z.boolean().optional(),
  blockOwnerDeletion: z.boolean().optional(),
});

export type OwnerReference = z.infer<typeof ownerReference>;

/** Other fields are dropped: `managedFields` alone is often larger than the rest of the object. */
export const metadata = z.object({
  name: z.string(),
  namespace: z.string().optional(),
  uid: z.string(),
  resourceVersion: z.string(),
  generation: z.number().optional(),
  creationTimestamp: z.string().optional(),
  deletionTimestamp: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  annotations: z.record(z.string(), z.string()).optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z.array(ownerReference).optional(),
});

export type Metadata = z.infer<typeof metadata>;

export interface KubeObject {
  readonly metadata: Metadata;
}

export interface Kind<T> {
  readonly apiVersion: string;
  readonly kind: string;
  readonly plural: string;
  readonly namespaced: boolean;
  readonly schema: z.ZodType<T>;
}

export function namespacedKind<T>(apiVersion: string, kind: string, schema: z.ZodType<T>): Kind<T> {
  const plural = `${kind.toLowerCase().replace(/s$/, 'se').replace(/y$/, 'ie')}s`;
  return { apiVersion, kind, plural, namespaced: true, schema };
}

export function clusterKind<T>(apiVersion: string, kind: string, schema: z.ZodType<T>): Kind<T> {
  return { ...namespacedKind(apiVersion, kind, schema), namespaced: false };
}

export interface Ref {
  readonly name: string;
  readonly namespace?: string;
}

/** As kubectl writes it: `name`, or `namespace/name`. */
export function keyOf({ name, namespace }: Ref): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** With no namespace, the collection of a namespaced kind spans them all. */
export function collectionPath({ apiVersion, plural, namespaced }: Kind<unknown>, namespace?: string): string {
  const scope = namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}${scope}/${plural}`;
}

/** The items of a built-in kind's list do not name their kind, so it is filled in. */
export function parseObject<T>({ apiVersion, kind, schema }: Kind<T>, object: object): T {
  const result = schema.safeParse({ ...object, apiVersion, kind });
  if (result.success) return result.data;
  const problems = result.error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.')}: ${message}`);
  throw new Error(`not a valid ${kind}: ${problems.join('; ')}`);
}
