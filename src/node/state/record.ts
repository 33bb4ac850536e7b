/** What an owner remembers between runs. The kernel is always the judge of what is in force; this is only the rest. */
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { currentBootId } from '../kernel/settings.ts';
import { OWNER_IDS, type Owner } from '../ownership.ts';
import type { NodeIdentity } from '../resolve/node.ts';
import { formatFor, isMissing, readStored, storedVersion, writeAtomically } from './files.ts';

export const recordFields = z.object({
  node: z.object({ name: z.string(), labels: z.record(z.string(), z.string()).optional() }).optional(),
  tables: z.array(z.tuple([z.string(), z.int()])),
  origins: z.array(z.tuple([z.string(), z.string()])),
  confirmed: z.string().optional(),
  unproven: z.array(z.string()).optional(),
  ledger: z.array(z.string()),
  addresses: z.object({ bootId: z.string(), lines: z.array(z.string()) }).optional(),
});

type RecordFields = z.infer<typeof recordFields>;

/** What the input leaves behind, apart from the entries themselves. */
export interface Memory {
  readonly node?: NodeIdentity | undefined;
  /** The RoutingTables' IDs by name, and the Uplinks' by `uplinkKey`. */
  readonly tables: ReadonlyMap<string, number>;
  /** The resources behind each table, rule and VLAN, to name them when they have left the input. */
  readonly origins: ReadonlyMap<string, string>;
}

export interface OwnerRecord extends Memory, Owner {
  /** The fingerprint of the desired state that a daemon last confirmed. Going back to it is a repair, not a change. */
  readonly confirmed?: string | undefined;
  /** The keys of its entries that have never been in force, and so were never probed. */
  readonly unproven?: string[] | undefined;
}

export function ownerFolder(stateDir: string, ownerId: number): string {
  return path.join(stateDir, 'owners', String(ownerId));
}

export function recordFile(stateDir: string, ownerId: number): string {
  return path.join(ownerFolder(stateDir, ownerId), 'state.json');
}

export function recordFromJson(id: number, stored: RecordFields | undefined): OwnerRecord {
  const { node, tables, origins, confirmed, unproven, ledger } = stored ?? {};
  // No address outlives a reboot, so an equal one after that is someone else's.
  const addresses = stored?.addresses?.bootId === currentBootId() ? new Set(stored.addresses.lines) : undefined;
  return {
    id,
    node,
    tables: new Map(tables),
    origins: new Map(origins),
    confirmed,
    unproven,
    ledger: new Set(ledger),
    addresses,
  };
}

export function recordToJson(record: OwnerRecord): RecordFields {
  const { node, tables, origins, confirmed, unproven, ledger } = record;
  const addresses = record.addresses?.size ? { bootId: currentBootId(), lines: [...record.addresses] } : undefined;
  return { node, tables: [...tables], origins: [...origins], confirmed, unproven, ledger: [...ledger], addresses };
}

/** A rollback on a full disk cannot write the record that it returns to, and leaves it to be read from its journal. */
export async function loadRecord(stateDir: string, id: number): Promise<OwnerRecord> {
  const version = storedVersion;
  const journal = path.join(ownerFolder(stateDir, id), 'undo-rolled-back.json');
  const stored =
    (await readStored(recordFile(stateDir, id), recordFields.extend({ version }))) ??
    (await readStored(journal, z.object({ version, record: recordFields })))?.record;
  return recordFromJson(id, stored);
}

/** A ledger changes by being replaced, so it need not be read through. */
export function sameRecord(a: OwnerRecord, b: OwnerRecord): boolean {
  const rest = (record: OwnerRecord): string => JSON.stringify(recordToJson({ ...record, ledger: new Set() }));
  return a.ledger === b.ledger && rest(a) === rest(b);
}

export async function saveRecord(stateDir: string, record: OwnerRecord): Promise<void> {
  await writeAtomically(
    recordFile(stateDir, record.id),
    `${JSON.stringify({ version: formatFor(Boolean(record.addresses?.size)), ...recordToJson(record) })}\n`,
  );
}

/** Fairlead's other owners: the built-in ones, and any that has used this state folder. */
export async function loadPeers(stateDir: string, ownerId: number): Promise<Owner[]> {
  const names = await readdir(path.join(stateDir, 'owners')).catch((error: unknown) => {
    if (isMissing(error)) return [];
    throw error;
  });
  const ids = new Set([...Object.values(OWNER_IDS), ...names.map(Number).filter(Number.isInteger)]);
  ids.delete(ownerId);
  return Promise.all([...ids].map((id) => loadRecord(stateDir, id)));
}
