/** What one node's agent does to get from one set of specs to another, on a kernel that has just the first. */
import { defaultPrefix, familyOf } from '../../api/ip.ts';
import { UPLINKS, type KindPair, type NodeSpec } from '../../kube/routing.ts';
import { SCOPES, type HeldAddress } from '../../netlink/entries.ts';
import { Links, type Link } from '../../netlink/links.ts';
import { THIS_NODE, toResource, type Accepted } from '../../node/cluster/accepted.ts';
import { withChanges } from '../../node/cluster/seniority.ts';
import { describeEntry } from '../../node/describe.ts';
import type { Change, DesiredState, DesiredUplink, Entry } from '../../node/model.ts';
import { originsOf, withOrigins } from '../../node/origins.ts';
import { OWNER_IDS } from '../../node/ownership.ts';
import { planRoutes } from '../../node/plan/routes.ts';
import { planRules } from '../../node/plan/rules.ts';
import { vlanName } from '../../node/plan/uplink-link.ts';
import { expandUplinks } from '../../node/plan/uplinks.ts';
import { toIp } from '../../node/resolve/declaration.ts';
import { resolveHost } from '../../node/resolve/host.ts';
import { atOnce } from '../../reconcile/steps.ts';

/** One object, as a node has it. */
export interface Holding {
  readonly kinds: KindPair;
  readonly name: string;
  readonly spec: NodeSpec;
  readonly revision: string;
  /** For an uplink that lists no addresses: those that the node has reported on its interface. */
  readonly found?: readonly string[] | undefined;
}

export interface Conflict {
  readonly resource: string;
  readonly reason: string;
}

export interface NodeChanges {
  readonly changes: readonly Change[];
  readonly conflicts: readonly Conflict[];
  readonly notes: readonly string[];
}

const OWNER = { id: OWNER_IDS.kubernetes, ledger: new Set<string>() };
const POLICY = { owner: OWNER, peers: [], adopt: false, prune: true };

function linkNamed(name: string, index: number): Link {
  const rest = { altNames: [], mtu: 0, alias: '', parent: undefined, master: undefined, vlan: undefined };
  return { index, name, up: true, hasCarrier: true, ...rest };
}

function devOf({ interface: name, vlanId }: DesiredUplink): string {
  return vlanId === undefined ? name : vlanName(name, vlanId);
}

/** Subnets are unknown, so each reaches its gateway. An unknown address is all zeros, and its rules are left out. */
function addressesOn(uplink: DesiredUplink, found: readonly string[] | undefined): HeldAddress[] {
  if (uplink.addresses) return [];
  const addresses = found?.map(toIp) ?? uplink.gateways.map((gateway) => defaultPrefix(familyOf(gateway)).address);
  const rest = { length: 0, scope: SCOPES.global, flags: 0, extra: '', temporary: false, tentative: false };
  return addresses.map((address) => ({ address, dev: devOf(uplink), permanent: true, ...rest }));
}

function keyOf({ kinds, name }: Holding): string {
  return `${kinds.public.kind}/${name}`;
}

function acceptedOf(holdings: readonly Holding[]): Accepted {
  return new Map(
    holdings.map((holding) => {
      const { kinds, name, spec } = holding;
      const { ipRoutingTableID: tableId, interface: dev, vlan, gateways, addresses, routes, rules } = spec;
      const uplink = kinds === UPLINKS ? { interface: dev, vlan, gateways, addresses } : undefined;
      return [keyOf(holding), { name, edition: '', tableId, entries: routes ?? rules ?? [], uplink }];
    }),
  );
}

function stateOf(
  accepted: Accepted,
  holdings: readonly Holding[],
): Omit<NodeChanges, 'changes'> & { readonly desired: DesiredState } {
  const resources = [...accepted.values()].flatMap((spec) => toResource(spec).resource ?? []);
  const options = { mark: OWNER.id, tables: new Map(), allowMainTableSync: false };
  const { desired: declared, selected, errors } = atOnce(resolveHost(resources, { name: THIS_NODE }, options));
  const found = new Map(holdings.map((each) => [keyOf(each), each.found]));
  const { uplinks } = declared;
  const host = {
    links: new Links([...new Set(uplinks.map((uplink) => uplink.interface))].map(linkNamed)),
    addresses: uplinks.flatMap((uplink) => addressesOn(uplink, found.get(uplink.origin))),
    rules: [],
  };
  const { desired, conflicts } = atOnce(expandUplinks(declared, host, OWNER));
  const isUnknown = ({ origin, addresses }: DesiredUplink): boolean => !addresses && !found.get(origin);
  return {
    desired: { ...desired, rules: desired.rules.filter(({ from }) => !from || from.address || from.length < 32) },
    conflicts: [
      ...errors.map(({ object, message }) => ({
        resource: selected.find(({ resource }) => resource === object)?.origin ?? '',
        reason: message,
      })),
      ...conflicts.map(({ origin = '', reason }) => ({ resource: origin, reason })),
    ],
    notes: uplinks
      .filter(isUnknown)
      .map((uplink) => `${uplink.origin} also adds two rules for each address that ${devOf(uplink)} has`),
  };
}

/** The VLANs and addresses that only the first state has. */
function onlyIn(state: DesiredState, other: DesiredState, action: Change['action']): Change[] {
  const entriesOf = ({ vlans, addresses }: DesiredState): (Entry & { readonly origin: string })[] => [
    ...vlans.map((entry) => ({ kind: 'vlan', entry, origin: entry.origin }) as const),
    ...addresses.map((entry) => ({ kind: 'address', entry, origin: entry.origin }) as const),
  ];
  const shared = new Set(entriesOf(other).map(describeEntry));
  return entriesOf(state).flatMap((entry) => (shared.has(describeEntry(entry)) ? [] : { ...entry, action }));
}

/** Conflicts and notes are those that the node does not have already. */
export function nodeChanges(had: readonly Holding[], gets: readonly Holding[]): NodeChanges {
  const [earlier, later] = [acceptedOf(had), acceptedOf(gets)];
  const edits = [...new Set([...earlier.keys(), ...later.keys()])].map((key) => ({ key, spec: later.get(key) }));
  const [before, after] = [stateOf(earlier, had), stateOf(withChanges(earlier, edits), gets)];
  const [from, to] = [before.desired, after.desired];
  const kernel = { links: new Links([]), addresses: [], routes: from.routes.all, rules: from.rules, hasIpv6: true };
  const routes = atOnce(planRoutes(kernel, to, POLICY, { exists: () => true, droppedFirst: new Set() }));
  const rules = planRules(kernel, to, POLICY);
  const changes = [
    ...onlyIn(to, from, 'add'),
    ...routes.writes,
    ...rules.additions,
    ...rules.deletions,
    ...routes.deletions,
    ...onlyIn(from, to, 'delete').reverse(),
  ];
  const old = new Set(before.conflicts.map((conflict) => JSON.stringify(conflict)));
  const blocked = routes.conflicts.map((each) => ({
    resource: each.origin ?? '',
    reason: `${describeEntry(each)}: ${each.reason}`,
  }));
  return {
    changes: withOrigins({ changes, conflicts: [] }, originsOf(from)).changes,
    conflicts: [...after.conflicts.filter((conflict) => !old.has(JSON.stringify(conflict))), ...blocked],
    notes: after.notes.filter((note) => !before.notes.includes(note)),
  };
}
