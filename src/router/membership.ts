/** Which Routes and Ingresses are this router's: those in its shard, and of its class. */
import { quote } from '../api/fields.ts';
import { classOf, isOurClass, type IngressClass } from '../api/ingress.ts';
import type { Namespace } from '../api/namespace.ts';
import { keyOf, namespaceOf, type RouterObject, type RouteSource } from './objects.ts';
import type { Shard } from './settings.ts';
import { parseFieldSelector, parseLabelSelector, type Selector } from './shard.ts';

const NAME_LABEL = 'kubernetes.io/metadata.name';

const FAILURES: Readonly<Record<keyof Shard, string>> = {
  namespace: 'it is not in the namespace',
  labels: 'its labels do not match',
  fields: 'its fields do not match',
  namespaceLabels: "its namespace's labels do not match",
};

function fieldsOf(object: RouteSource): Record<string, string | undefined> {
  const names = { 'metadata.name': object.metadata.name, 'metadata.namespace': namespaceOf(object.metadata) };
  if (object.kind === 'Ingress') return names;
  if ('malformed' in object) return { ...names, 'spec.host': object.host };
  return {
    ...names,
    'spec.host': object.spec.host,
    'spec.path': object.spec.path,
    'spec.to.name': object.spec.to.name,
  };
}

function namespaceKeyOf({ metadata }: RouteSource): string {
  return keyOf({ kind: 'Namespace', metadata: { name: namespaceOf(metadata) } });
}

function classKeyOf(object: RouteSource): string | undefined {
  const name = object.kind === 'Ingress' && classOf(object);
  return name ? keyOf({ kind: 'IngressClass', metadata: { name } }) : undefined;
}

export class Membership {
  readonly #shard: Shard;
  readonly #labels: Selector;
  readonly #fields: Selector | undefined;
  readonly #namespaceLabels: Selector | undefined;
  /** By key, whether each Namespace and IngressClass lets its objects in. */
  readonly #open = new Map<string, boolean>();

  constructor(shard: Shard) {
    const { labels, fields, namespaceLabels } = shard;
    this.#shard = shard;
    this.#labels = parseLabelSelector(labels);
    this.#fields = fields ? parseFieldSelector(fields) : undefined;
    this.#namespaceLabels = namespaceLabels ? parseLabelSelector(namespaceLabels) : undefined;
  }

  /** Adds, replaces or removes one. It tells whether that may have moved any object. */
  set(key: string, object: Namespace | IngressClass | undefined): boolean {
    if (!object) return this.#open.delete(key);
    const { name, labels } = object.metadata;
    const open =
      object.kind === 'IngressClass' ? isOurClass(object) : this.#namespaceLabels?.({ ...labels, [NAME_LABEL]: name });
    if (open === undefined || open === this.#open.get(key)) return false;
    this.#open.set(key, open);
    return true;
  }

  keys(): Iterable<string> {
    return this.#open.keys();
  }

  /** Whether the object itself has what it takes. If not, no other object can let it in. */
  selects(object: RouteSource): boolean {
    return this.#failedBy(object) === undefined;
  }

  /** The keys of the other objects that have a say. */
  decidersOf(object: RouteSource): string[] {
    const classKey = classKeyOf(object);
    return [...(classKey ? [classKey] : []), ...(this.#namespaceLabels ? [namespaceKeyOf(object)] : [])];
  }

  inShard(object: RouteSource): boolean {
    if (!this.selects(object)) return false;
    if (!this.#namespaceLabels) return true;
    const bare = { [NAME_LABEL]: namespaceOf(object.metadata) };
    return this.#open.get(namespaceKeyOf(object)) ?? this.#namespaceLabels(bare);
  }

  owns(object: RouteSource): boolean {
    const classKey = classKeyOf(object);
    return (classKey === undefined || this.#open.get(classKey) === true) && this.inShard(object);
  }

  /** Reads on from the object's name. Undefined for one that it owns. */
  whyNotOwned(object: RouteSource): string | undefined {
    if (this.owns(object)) return undefined;
    if (object.kind === 'Ingress' && this.inShard(object))
      return `has the class ${quote(classOf(object))}, which is not this router's`;
    const failed = this.#failedBy(object) ?? 'namespaceLabels';
    return `is outside this shard: ${FAILURES[failed]} ${this.#shard[failed]}`;
  }

  #failedBy(object: RouteSource): keyof Shard | undefined {
    const { namespace } = this.#shard;
    if (namespace && namespace !== namespaceOf(object.metadata)) return 'namespace';
    if (!this.#labels(object.metadata.labels ?? {})) return 'labels';
    return this.#fields?.(fieldsOf(object)) === false ? 'fields' : undefined;
  }
}

export function membershipAmong(objects: readonly RouterObject[], shard: Shard): Membership {
  const membership = new Membership(shard);
  for (const object of objects) {
    if (object.kind === 'Namespace' || object.kind === 'IngressClass') membership.set(keyOf(object), object);
  }
  return membership;
}
