/** A faulty Ingress, IngressClass, Secret or Namespace is an error only where a route would suffer from its loss. */
import { CLASS_ANNOTATION, classOf, INGRESS_CONTROLLERS, isOurClass } from '../api/ingress.ts';
import { secretsOf } from '../api/references.ts';
import { isMapping } from './check.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { Resource } from './kinds.ts';

/** As much as can be told of a faulty document. What cannot be told is empty. */
export interface Suspect {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
  /** Of an Ingress. */
  readonly className: string;
  /** Of an IngressClass. */
  readonly controller: string;
  readonly errors: readonly Diagnostic[];
}

export function suspectOf(kind: string, document: object, errors: readonly Diagnostic[]): Suspect {
  const textAt = (...path: string[]): string => {
    const value = path.reduce<unknown>((parent, step) => (isMapping(parent) ? parent[step] : undefined), document);
    return typeof value === 'string' ? value : '';
  };
  return {
    kind,
    namespace: textAt('metadata', 'namespace') || 'default',
    name: textAt('metadata', 'name'),
    className: textAt('metadata', 'annotations', CLASS_ANNOTATION) || textAt('spec', 'ingressClassName'),
    controller: textAt('spec', 'controller'),
    errors,
  };
}

export function neededAmong(suspects: readonly Suspect[], resources: readonly Resource[]): Set<Suspect> {
  if (suspects.length === 0) return new Set();
  const classes = resources.filter((each) => each.kind === 'IngressClass').filter(isOurClass);
  const ours = new Set(['', ...classes.map(({ metadata }) => metadata.name)]);
  const [named, secrets] = [new Set<string>(), new Set<string>()];
  for (const each of resources) {
    if (each.kind === 'Ingress') named.add(classOf(each));
    if (each.kind !== 'Route' && !(each.kind === 'Ingress' && ours.has(classOf(each)))) continue;
    for (const name of secretsOf(each)) secrets.add(`${each.metadata.namespace || 'default'}/${name}`);
  }
  const isNeeded = ({ kind, namespace, name, className, controller }: Suspect): boolean => {
    if (kind === 'Ingress') return ours.has(className);
    if (kind === 'Secret') return secrets.has(`${namespace}/${name}`);
    const mayBeOurs = controller === '' || INGRESS_CONTROLLERS.includes(controller);
    return kind === 'IngressClass' && name !== '' && named.has(name) && mayBeOurs;
  };
  return new Set(suspects.filter(isNeeded));
}
