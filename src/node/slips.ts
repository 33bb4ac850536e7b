/** Input that is valid, but whose deletions are more likely a slip than a wish. */
import type { Diagnostic } from '../manifests/diagnostic.ts';
import type { Manifests } from '../manifests/parse.ts';
import type { Survey } from './host.ts';
import { isRemoval, type Change } from './model.ts';
import { namesResource } from './origins.ts';
import { isHostResource } from './resolve/declaration.ts';
import type { Skipped } from './resolve/host.ts';
import { HOSTNAME_LABEL, labelsOf } from './resolve/node.ts';

export interface Circumstances {
  readonly manifests: Manifests;
  readonly skipped: readonly Skipped[];
  /** The node's name is neither given nor remembered. */
  readonly nameIsGuessed: boolean;
  /** The entries in force come from this same daemon's files, so files with no routing in them are an edit. */
  readonly mayBeEmpty: boolean;
}

/** An entry must not go for lack of a label that nobody has spoken of, unless it is known to be another resource's. */
function forgottenLabels(
  { target }: Survey,
  removals: readonly Change[],
  { manifests, skipped, nameIsGuessed }: Circumstances,
): Diagnostic[] {
  const { node = { name: '' } } = target.memory;
  const isUnknown = (key: string): boolean =>
    key === HOSTNAME_LABEL ? nameIsGuessed : !node.labels && !(key in labelsOf(node));
  const origins = [...new Set(removals.map(({ origin }) => origin))];
  return skipped.flatMap(({ declaration: { origin: name, resource }, lacking }) => {
    const mayBeIts = origins.some((origin) => origin === undefined || namesResource(origin, name));
    if (!mayBeIts || !lacking.every(([key]) => isUnknown(key))) return [];
    const [key = ''] = lacking[0] ?? [];
    const has = lacking.map(([label, value]) =>
      label === HOSTNAME_LABEL ? `--node-name ${value}` : `--node-label ${label}=${value}`,
    );
    const hasNot = key === HOSTNAME_LABEL ? `--node-name ${node.name}` : `--node-label ${key}-`;
    const message = `${name} may be in force here, but it is not known which node this is: pass ${has.join(' ')} to keep it, or ${hasNot} to skip it`;
    return [manifests.locate({ object: resource, path: ['spec', 'nodeSelector'], message })];
  });
}

function bareLastKeys(removals: readonly Change[], manifests: Manifests): Diagnostic[] {
  return manifests.resources.flatMap((object) => {
    const key = object.kind === 'IprulerConfig' ? object.bareLastKey : undefined;
    if (key === undefined || !removals.some(({ kind }) => `${kind}s` === key)) return [];
    const message = `the config ends at ${key}:, as if it were cut short: to remove them all, write ${key}: []`;
    return [manifests.locate({ object, path: [key], message })];
  });
}

export function findSlips(survey: Survey, circumstances: Circumstances): Diagnostic[] {
  const { manifests, mayBeEmpty } = circumstances;
  const removals = survey.plan.changes.filter(isRemoval);
  const [first] = manifests.resources;
  if (removals.length === 0 || !first) return [];
  if (!mayBeEmpty && !manifests.resources.some(isHostResource)) {
    const message =
      "has no RoutingTable, IPRuleSet, Uplink or ipruler config, so all of this owner's routing would go: add its files, or write routes: [] to mean it";
    return [{ file: manifests.locate({ object: first, path: [], message }).file, message }];
  }
  return [...forgottenLabels(survey, removals, circumstances), ...bareLastKeys(removals, manifests)];
}
