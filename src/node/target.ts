/** From manifests to what this host should become. */
import { hostname } from 'node:os';
import { InvalidInput, type Diagnostic } from '../manifests/diagnostic.ts';
import type { Manifests } from '../manifests/parse.ts';
import { inTurns } from '../reconcile/steps.ts';
import type { Host, Survey, Target } from './host.ts';
import { tablesOfOthers } from './kernel/read.ts';
import { emptyState } from './model.ts';
import { originsOf } from './origins.ts';
import { isHostResource, type HostResource } from './resolve/declaration.ts';
import { resolveHost, tablesFor, type Skipped } from './resolve/host.ts';
import { updateIdentity } from './resolve/node.ts';
import { TABLE_ID_RANGE } from './resolve/tables.ts';
import { findSlips } from './slips.ts';

export interface TargetOptions {
  readonly nodeName?: string;
  /** A label without a value is removed. */
  readonly nodeLabel: ReadonlyMap<string, string | undefined>;
  /** Whether a daemon asks, which follows its input as it changes. */
  readonly follows?: boolean;
  readonly adopt: boolean;
  readonly prune: boolean;
  readonly allowMainTableSync: boolean;
}

export interface Proposal extends Survey {
  readonly skipped: readonly Skipped[];
  readonly warnings: readonly Diagnostic[];
}

/** Finding others' tables reads every route of the host, so it is done only when an ID has to be picked. */
async function tableIds({ socket, record }: Host, resources: readonly HostResource[]): Promise<Map<string, number>> {
  const { min, max } = TABLE_ID_RANGE;
  const wholeRange = Array.from({ length: max - min + 1 }, (_, index) => min + index);
  const settled = tablesFor(resources, record.tables, wholeRange);
  const needed = resources.filter(({ kind }) => kind === 'RoutingTable' || kind === 'Uplink').length;
  return settled.size === needed
    ? settled
    : tablesFor(resources, record.tables, await tablesOfOthers(socket, record.id));
}

/** Resolves the manifests for this host and plans the way there. It changes nothing, and throws `InvalidInput`. */
export async function propose(host: Host, manifests: Manifests, options: TargetOptions): Promise<Proposal> {
  const { record } = host;
  const { adopt, prune, allowMainTableSync } = options;
  const resources = manifests.resources.filter(isHostResource);
  const node = updateIdentity(record.node ?? { name: hostname().toLowerCase() }, options.nodeName, options.nodeLabel);
  const tables = await tableIds(host, resources);
  const { desired, skipped, errors, warnings } = await inTurns(
    resolveHost(resources, node, {
      mark: record.id,
      tables,
      allowMainTableSync,
    }),
  );
  if (manifests.errors.length + errors.length > 0) throw new InvalidInput(manifests.withProblems(errors));

  const origins = originsOf(desired);
  const memory = prune
    ? { node, tables, origins }
    : { node, tables: new Map([...record.tables, ...tables]), origins: new Map([...record.origins, ...origins]) };
  const target: Target = { desired, memory, adopt, prune };
  const survey = await host.survey(target);
  const nameIsGuessed = !record.node && options.nodeName === undefined;
  const mayBeEmpty = options.follows === true && record.confirmed !== undefined;
  const slips = findSlips(survey, { manifests, skipped, nameIsGuessed, mayBeEmpty });
  if (slips.length > 0) throw new InvalidInput(slips);
  return { ...survey, skipped, warnings: [...manifests.warnings, ...warnings.map(manifests.locate)] };
}

/** The plan that removes all that the owner has. It does no hard sync. */
export function proposeCleanup(host: Host): Promise<Survey> {
  const { node, tables } = host.record;
  return host.survey({
    desired: emptyState(),
    memory: { node, tables, origins: new Map() },
    adopt: false,
    prune: true,
  });
}
