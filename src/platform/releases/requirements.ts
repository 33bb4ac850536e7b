/** What keeps a release from being deployed. Each function gives the first such thing. Pure. */
import type { Plan } from '../engine/plan.ts';
import { valueAt } from '../json.ts';
import { dependenciesOf, unmetByCluster, type Described } from '../modules/enabling.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { moduleRequirement, platformSatisfies, satisfies } from '../modules/versions.ts';
import type { PlatformRelease } from './kinds.ts';

function foldersOn({ modules }: Plan): ModuleFolder[] {
  return [...modules.values()].flatMap(({ verdict, plan }) => (verdict.state !== 'off' && plan ? [plan.folder] : []));
}

/** `offered` are the modules that some source has. */
export function unmetByPlatform(
  { version, requirements = {} }: PlatformRelease['spec'],
  plan: Plan,
  offered: ReadonlySet<string>,
): string | undefined {
  const cluster = String(valueAt(plan.circumstances.global, 'discovery', 'kubernetesVersion'));
  // Fairlead never upgrades Kubernetes, so the version that a release would move to has to be there already.
  const least = [requirements.k8s, requirements.autoK8sVersion].find(
    (each) => each && !satisfies(cluster, `>= ${each}`),
  );
  if (least) return `it needs Kubernetes ${least} or later, and this is ${cluster}`;
  const moved = requirements.migratedModules?.split(',').map((name) => name.trim());
  const lost = moved?.find((name) => name && !offered.has(name));
  if (lost) return `it no longer has the module ${lost}, which no ModuleSource offers`;
  const rangeOf = ({ definition }: ModuleFolder): string => definition.requirements?.deckhouse ?? '';
  const misfit = foldersOn(plan).find((folder) => folder.origin && !platformSatisfies(version, rangeOf(folder)));
  return misfit && `the module ${misfit.name} needs the platform ${rangeOf(misfit)}`;
}

/** Either fault would otherwise turn a module off, which uninstalls it. */
export function unmetByModule(
  name: string,
  version: string,
  requirements: Described['definition']['requirements'],
  plan: Plan,
): string | undefined {
  const on = new Map(foldersOn(plan).map((folder) => [folder.name, folder]));
  const needs = dependenciesOf({ definition: { name, requirements } }).map((other) => {
    const { range, optional } = moduleRequirement(requirements?.modules?.[other] ?? '');
    const folder = on.get(other);
    if (!folder) return optional ? undefined : `it needs the module ${other}, which is not on`;
    const has = folder.origin?.version ?? String(plan.circumstances.global.deckhouseVersion);
    return (folder.origin ? satisfies : platformSatisfies)(has, range)
      ? undefined
      : `it needs the module ${other} ${range}, and that is ${has}`;
  });
  const neededBy = [...on.values()].map(({ name: other, definition }) => {
    const { range } = moduleRequirement(definition.requirements?.modules?.[name] ?? '');
    return satisfies(version, range) || !range ? undefined : `the module ${other} needs ${name} ${range}`;
  });
  return unmetByCluster(requirements, plan.circumstances.global) ?? [...needs, ...neededBy].find(Boolean);
}
