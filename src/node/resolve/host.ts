/** From resources to one host's desired state. */
import type { Problem } from '../../api/problem.ts';
import { TABLES } from '../../netlink/entries.ts';
import type { Steps } from '../../reconcile/steps.ts';
import { nameIn } from '../describe.ts';
import type { DesiredState } from '../model.ts';
import { isSystemTable } from '../ownership.ts';
import type { Declaration, HostResource, Reporter, Selector } from './declaration.ts';
import { declareIpruler } from './ipruler.ts';
import { merge } from './merge.ts';
import { labelsOf, unmatched, type NodeIdentity } from './node.ts';
import { declareRoutingTable } from './routing-table.ts';
import { declareRuleSet } from './rule-set.ts';
import { allocateWithUplinks, TABLE_ID_RANGE, uplinkKey, withoutUplinks } from './tables.ts';
import { declareUplink, warnOfUplink } from './uplink.ts';

export interface ResolveOptions {
  /** The owner ID. */
  readonly mark: number;
  /** Every RoutingTable's ID, by its name, and every Uplink's by its key. */
  readonly tables: ReadonlyMap<string, number>;
  readonly allowMainTableSync: boolean;
}

export interface Findings {
  readonly errors: Problem[];
  readonly warnings: Problem[];
}

export interface Skipped {
  readonly declaration: Declaration;
  /** What its selector asks for and the node lacks. */
  readonly lacking: readonly (readonly [string, string])[];
}

export interface Resolution extends Findings {
  readonly desired: DesiredState;
  readonly selected: readonly Declaration[];
  readonly skipped: readonly Skipped[];
}

export function describeSkipped({ declaration, lacking }: Skipped): string {
  return `${declaration.origin} is skipped: its nodeSelector asks for ${lacking.map((pair) => pair.join('=')).join(', ')}`;
}

/** Every RoutingTable's and Uplink's ID. None that is `inUse`, or an ipruler config's, is newly picked. */
export function tablesFor(
  resources: readonly HostResource[],
  remembered: ReadonlyMap<string, number>,
  inUse: Iterable<number>,
): Map<string, number> {
  const taken = new Set(inUse);
  for (const config of resources.filter((resource) => resource.kind === 'IprulerConfig')) {
    for (const { table = 0 } of config.routes ?? []) taken.add(table);
    for (const table of config.settings?.['table-hard-sync'] ?? []) taken.add(table);
  }
  const tables = resources.filter((resource) => resource.kind === 'RoutingTable');
  const uplinks = resources.filter((resource) => resource.kind === 'Uplink');
  return allocateWithUplinks(tables, uplinks, remembered, taken);
}

function newFindings(): Findings & Reporter {
  const [errors, warnings]: [Problem[], Problem[]] = [[], []];
  return {
    errors,
    warnings,
    error: (object, path, message, missing) => errors.push({ object, path, message, missing }),
    warn: (object, path, message) => warnings.push({ object, path, message }),
  };
}

function declare(
  resource: HostResource,
  node: string | undefined,
  options: ResolveOptions,
  reporter: Reporter,
): Declaration[] {
  const noTable = (): [] => {
    const message = `no table ID is free from ${TABLE_ID_RANGE.min} to ${TABLE_ID_RANGE.max}: set ipRoutingTableID`;
    reporter.error(resource, ['spec'], message);
    return [];
  };
  switch (resource.kind) {
    case 'RoutingTable': {
      const table = resource.spec.ipRoutingTableID ?? options.tables.get(resource.metadata.name);
      return table === undefined ? noTable() : [declareRoutingTable(resource, table, options.mark)];
    }
    case 'Uplink': {
      const table = resource.spec.ipRoutingTableID ?? options.tables.get(uplinkKey(resource.metadata.name));
      return table === undefined ? noTable() : [declareUplink(resource, table, node)];
    }
    case 'IPRuleSet':
      return [declareRuleSet(resource, withoutUplinks(options.tables), options.mark, reporter)];
    case 'IprulerConfig': {
      const declaration = declareIpruler(resource, options.mark);
      declaration.hardSync.forEach((table, index) => {
        if (!isSystemTable(table) || options.allowMainTableSync) return;
        const message = `hard sync of the ${nameIn(TABLES, table)} table would delete the routes of DHCP, the CNI and everyone else: it needs --allow-main-table-sync`;
        reporter.error(resource, ['settings', 'table-hard-sync', index], message);
      });
      return [declaration];
    }
  }
}

function* declareAll(
  resources: readonly HostResource[],
  node: string | undefined,
  options: ResolveOptions,
  reporter: Reporter,
): Steps<Declaration[]> {
  const declarations = [];
  for (const resource of resources) {
    declarations.push(...declare(resource, node, options, reporter));
    yield;
  }
  return declarations;
}

function warnOfSkippedTables(selected: readonly Declaration[], skipped: readonly Skipped[], reporter: Reporter): void {
  const names = new Set(skipped.map(({ declaration }) => declaration.origin));
  for (const { resource } of selected) {
    if (resource.kind !== 'IPRuleSet') continue;
    resource.spec.rules.forEach(({ actions: { lookup } }, index) => {
      const table = `RoutingTable/${lookup.routingTableName ?? ''}`;
      const path = ['spec', 'rules', index, 'actions', 'lookup', 'routingTableName'];
      if (names.has(table))
        reporter.warn(resource, path, `${table} is skipped on this node, so this rule finds none of its routes`);
    });
  }
}

export function* resolveHost(
  resources: readonly HostResource[],
  node: NodeIdentity,
  options: ResolveOptions,
): Steps<Resolution> {
  const findings = newFindings();
  const labels = labelsOf(node);
  const matched = (yield* declareAll(resources, node.name, options, findings)).map((declaration) => ({
    declaration,
    lacking: unmatched(declaration.selector, labels),
  }));
  const selected = matched.filter(({ lacking }) => lacking.length === 0).map(({ declaration }) => declaration);
  const desired = yield* merge(selected, () => true, findings);
  const skipped = matched.filter(({ lacking }) => lacking.length > 0);
  warnOfSkippedTables(selected, skipped, findings);
  for (const { resource } of selected) if (resource.kind === 'Uplink') warnOfUplink(resource, node.name, findings);
  return { ...findings, desired, selected, skipped };
}

/** What is wrong on any node. Two resources are sure to meet only where one's selector includes the other's. */
export function* checkForAnyHost(resources: readonly HostResource[], options: ResolveOptions): Steps<Findings> {
  const findings = newFindings();
  const nested = (a: Selector, b: Selector): boolean => unmatched(a, b).length === 0 || unmatched(b, a).length === 0;
  yield* merge(yield* declareAll(resources, undefined, options, findings), nested, findings);
  for (const resource of resources) if (resource.kind === 'Uplink') warnOfUplink(resource, undefined, findings);
  return findings;
}
