/** What an owner remembers between runs. The kernel is always the judge of what is in force; this is only the rest. */
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { OWNER_IDS, type Owner } from '../ownership.ts';
import type { NodeIdentity } from '../resolve/node.ts';
import { isMissing, readStored, writeAtomically } from './files.ts';

const VERSION = 1;

const storedRecord = z.object({
  version: z.literal(VERSION),
  node: z.object({ name: z.string(), labels: z.record(z.string(), z.string()).optional() }).optional(),
  tables: z.array(z.tuple([z.string(), z.int()])),
  origins: z.array(z.tuple([z.string(), z.string()])),
  ledger: z.array(z.string()),
});

/** What the input leaves behind, apart from the entries themselves. */
export interface Memory {
  readonly node?: NodeIdentity | undefined;
  /** The RoutingTables' IDs, by name. */
  readonly tables: ReadonlyMap<string, number>;
  /** The resources behind each table, rule and VLAN, to name them when they have left the input. */
  readonly origins: ReadonlyMap<string, string>;
}

export interface OwnerRecord extends Memory, Owner {}

export function ownerFolder(stateDir: string, ownerId: number): string {
  return path.join(stateDir, 'owners', String(ownerId));
}

function recordFile(stateDir: string, ownerId: number): string {
  return path.join(ownerFolder(stateDir, ownerId), 'state.json');
}

export async function loadRecord(stateDir: string, id: number): Promise<OwnerRecord> {
  const stored = await readStored(recordFile(stateDir, id), VERSION, storedRecord);
  return {
    id,
    node: stored?.node,
    tables: new Map(stored?.tables),
    origins: new Map(stored?.origins),
    ledger: new Set(stored?.ledger),
  };
}

function memoryToJson({ node, tables, origins }: Memory): object {
  return { node, tables: [...tables], origins: [...origins] };
}

/** Writes nothing if nothing has changed, so that repairs go on when the disk is full. A ledger changes by being replaced. */
export async function saveRecord(stateDir: string, record: OwnerRecord, saved: OwnerRecord): Promise<void> {
  const memory = memoryToJson(record);
  if (record.ledger === saved.ledger && JSON.stringify(memory) === JSON.stringify(memoryToJson(saved))) return;
  const text = JSON.stringify({ version: VERSION, ...memory, ledger: [...record.ledger] });
  await writeAtomically(recordFile(stateDir, record.id), `${text}\n`);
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
