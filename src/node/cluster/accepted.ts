/** The specs that this node has confirmed, kept so that it can restore and repair them while the API server is away. */
import path from 'node:path';
import * as z from 'zod';
import { sift } from '../../api/entries.ts';
import { ruleEntry } from '../../api/ip-rule-set.ts';
import { DECKHOUSE_API_VERSION, routeEntry } from '../../api/routing-table.ts';
import type { Host } from '../host.ts';
import type { HostResource } from '../resolve/declaration.ts';
import { readStored, writeAtomically } from '../state/files.ts';

const VERSION = 1;

const acceptedSpec = z.object({
  /** The public object's. */
  name: z.string(),
  /** Which object, and which generation of it. */
  edition: z.string(),
  /** Absent for a rule set. */
  tableId: z.int().optional(),
  entries: z.array(z.unknown()),
});

export type AcceptedSpec = z.infer<typeof acceptedSpec>;

/** By the key of the node's object, oldest first: of two that contradict each other, the older stays in force. */
export type Accepted = ReadonlyMap<string, AcceptedSpec>;

/** An entry that is not valid is left out. */
export function toResource({ name, tableId, entries }: AcceptedSpec): { resource: HostResource; problems: string[] } {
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
    version: z.literal(VERSION),
    fingerprint: z.string().optional(),
    specs: z.array(z.tuple([z.string(), acceptedSpec])),
  });
  const stored = await readStored(fileOf(host), VERSION, schema);
  return stored && stored.fingerprint === host.record.confirmed ? new Map(stored.specs) : undefined;
}

export async function saveAccepted(host: Host, accepted: Accepted): Promise<void> {
  await writeAtomically(
    fileOf(host),
    `${JSON.stringify({ version: VERSION, fingerprint: host.record.confirmed, specs: [...accepted] })}\n`,
  );
}
