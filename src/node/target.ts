/** From manifests to what this host should become. */
import { hostname } from 'node:os';
import { InvalidInput, type Diagnostic } from '../manifests/diagnostic.ts';
import type { Manifests } from '../manifests/parse.ts';
import type { Host, Survey, Target } from './host.ts';
import { tablesOfOthers } from './kernel/read.ts';
import { isRemoval, type Change } from './model.ts';
import { originsOf } from './origins.ts';
import { isHostResource, type Declaration, type HostResource } from './resolve/declaration.ts';
import { resolveHost, type Skipped } from './resolve/host.ts';
import { labelsOf, updateIdentity } from './resolve/node.ts';
import { allocateTables, settledTableId } from './resolve/tables.ts';
import { RouteIndex } from './route-index.ts';

export interface TargetOptions {
  readonly nodeName?: string;
  /** A label without a value is removed. */
  readonly nodeLabel: ReadonlyMap<string, string | undefined>;
  readonly adopt: boolean;
  readonly prune: boolean;
  readonly allowMainTableSync: boolean;
}

export interface Proposal extends Survey {
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly Diagnostic[];
}

async function tableIds(host: Host, resources: readonly HostResource[]): Promise<Map<string, number>> {
  const tables = resources.filter((resource) => resource.kind === 'RoutingTable');
  const { tables: remembered, id } = host.record;
  if (tables.every((table) => settledTableId(table, remembered) !== undefined))
    return allocateTables(tables, remembered, []);
  const inUse = await tablesOfOthers(host.socket, id);
  for (const config of resources.filter((resource) => resource.kind === 'IprulerConfig')) {
    for (const { table = 0 } of config.routes ?? []) inUse.add(table);
    for (const table of config.settings?.['table-hard-sync'] ?? []) inUse.add(table);
  }
  return allocateTables(tables, remembered, inUse);
}

function declares({ routes, rules }: Declaration): (change: Change) => boolean {
  const index = new RouteIndex(routes);
  return ({ kind, entry }) =>
    kind === 'route'
      ? index.indexOf(entry) >= 0
      : kind === 'rule' && rules.some(({ priority, table }) => priority === entry.priority && table === entry.table);
}

/** A node whose labels nobody has given must not lose entries for lack of them. */
function refuseForgottenLabels({ target, plan }: Survey, skipped: readonly Skipped[], manifests: Manifests): void {
  const { node } = target.memory;
  const removals = node && !node.labels && skipped.length > 0 ? plan.changes.filter(isRemoval) : [];
  if (!node || removals.length === 0) return;
  const builtIn = labelsOf(node);
  const errors = skipped.flatMap(({ declaration, lacking }) => {
    if (lacking.some(([key]) => key in builtIn) || !removals.some(declares(declaration))) return [];
    const [has, hasNot] = [lacking.map(([key, value]) => `${key}=${value}`), lacking.map(([key]) => `${key}-`)];
    const message = `${declaration.origin} is in force here, but this node's labels are not known: pass --node-label ${has.join(',')} to keep it, or --node-label ${hasNot.join(',')} to remove it`;
    return [manifests.locate({ object: declaration.resource, path: ['spec', 'nodeSelector'], message })];
  });
  if (errors.length > 0) throw new InvalidInput(errors);
}

/** Resolves the manifests for this host and plans the way there. It changes nothing, and throws `InvalidInput`. */
export async function propose(host: Host, manifests: Manifests, options: TargetOptions): Promise<Proposal> {
  const { record } = host;
  const { adopt, prune, allowMainTableSync } = options;
  const resources = manifests.resources.filter(isHostResource);
  const node = updateIdentity(record.node ?? { name: hostname().toLowerCase() }, options.nodeName, options.nodeLabel);
  const tables = await tableIds(host, resources);
  const { desired, skipped, errors, warnings } = resolveHost(resources, node, {
    mark: record.id,
    tables,
    allowMainTableSync,
  });
  if (manifests.errors.length + errors.length > 0) throw new InvalidInput(manifests.withProblems(errors));

  const origins = originsOf(desired);
  const memory = prune
    ? { node, tables, origins }
    : { node, tables: new Map([...record.tables, ...tables]), origins: new Map([...record.origins, ...origins]) };
  const target: Target = { desired, memory, adopt, prune };
  const survey = await host.survey(target);
  refuseForgottenLabels(survey, skipped, manifests);
  return { ...survey, skipped, warnings: [...manifests.warnings, ...warnings.map(manifests.locate)] };
}
