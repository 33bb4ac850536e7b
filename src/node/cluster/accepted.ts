/** The specs that this node has confirmed, kept so that it can restore and repair them while the API server is away. */
import path from 'node:path';
import * as z from 'zod';
import { sift } from '../../api/entries.ts';
import { ruleEntry } from '../../api/ip-rule-set.ts';
import { DECKHOUSE_API_VERSION, routeEntry } from '../../api/routing-table.ts';
import { describeIssues } from '../../api/lenient.ts';
import { FAIRLEAD_API_VERSION, uplinkSpec } from '../../api/uplink.ts';
import type { Host } from '../host.ts';
import type { HostResource } from '../resolve/declaration.ts';
import { formatFor, readStored, storedVersion, writeAtomically } from '../state/files.ts';

const acceptedSpec = z.object({
  /** The public object's. */
  name: z.string(),
  /** Which object, and which generation of it. */
  edition: z.string(),
  /** Absent for a rule set. */
  tableId: z.int().optional(),
  entries: z.array(z.unknown()),
  uplink: z
    .object({
      interface: z.string().optional(),
      vlan: z.object({ id: z.int() }).optional(),
      gateways: z.array(z.string()).optional(),
      addresses: z.array(z.string()).optional(),
    })
    .optional(),
});

export type AcceptedSpec = z.infer<typeof acceptedSpec>;

/** By the key of the node's object, oldest first: of two that contradict each other, the older stays in force. */
export type Accepted = ReadonlyMap<string, AcceptedSpec>;

/** A node's objects hold only what is its own, so any name will do for it. */
export const THIS_NODE = 'node';

interface Converted {
  readonly resource: HostResource | undefined;
  readonly problems: string[];
}

function toUplink({ name, tableId, uplink }: AcceptedSpec): Converted {
  const addresses = uplink?.addresses && { [THIS_NODE]: uplink.addresses };
  const { data: spec, error } = uplinkSpec.safeParse({
    ...uplink,
    addresses,
    nodeSelector: {},
    ipRoutingTableID: tableId,
  });
  if (error) return { resource: undefined, problems: [describeIssues(error)] };
  return { resource: { apiVersion: FAIRLEAD_API_VERSION, kind: 'Uplink', metadata: { name }, spec }, problems: [] };
}

/** An entry that is not valid is left out. */
export function toResource(accepted: AcceptedSpec): Converted {
  if (accepted.uplink) return toUplink(accepted);
  const { name, tableId, entries } = accepted;
  const head = { apiVersion: DECKHOUSE_API_VERSION, metadata: { name } } as const;
  if (tableId === undefined) {
    const { valid, problems } = sift(ruleEntry, 'rules', entries);
    return {
      resource: { ...head, kind: 'IPRuleSet', spec: { nodeSelector: {}, rules: valid.map(({ entry }) => entry) } },
      problems,
    };
  }
  const { valid, problems } = sift(routeEntry, 'routes', entries);
  const spec = { nodeSelector: {}, ipRoutingTableID: tableId, routes: valid.map(({ entry }) => entry) };
  return { resource: { ...head, kind: 'RoutingTable', spec }, problems };
}

function fileOf({ folder }: Host): string {
  return path.join(folder, 'objects.json');
}

/** Gives nothing unless they are what the kernel was last confirmed to have: a kill may have come between the two. */
export async function loadAccepted(host: Host): Promise<Accepted | undefined> {
  const schema = z.object({
    version: storedVersion,
    fingerprint: z.string().optional(),
    specs: z.array(z.tuple([z.string(), acceptedSpec])),
  });
  const stored = await readStored(fileOf(host), schema);
  return stored && stored.fingerprint === host.record.confirmed ? new Map(stored.specs) : undefined;
}

export async function saveAccepted(host: Host, accepted: Accepted): Promise<void> {
  const version = formatFor([...accepted.values()].some(({ uplink }) => uplink));
  await writeAtomically(
    fileOf(host),
    `${JSON.stringify({ version, fingerprint: host.record.confirmed, specs: [...accepted] })}\n`,
  );
}
