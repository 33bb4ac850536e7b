/** Table IDs for the RoutingTables and Uplinks that give none. */

/** As much of a RoutingTable or Uplink as bears on its ID. */
interface RoutingTable {
  readonly metadata: { readonly name: string };
  readonly spec: { readonly ipRoutingTableID?: number | undefined };
  readonly status?: { readonly ipRoutingTableID?: number | undefined } | undefined;
}

export const TABLE_ID_RANGE = { min: 10000, max: 11000 } as const;

/** Uplinks' IDs are kept beside RoutingTables', whose names have no slash. */
export function uplinkKey(name: string): string {
  return `Uplink/${name}`;
}

export function withoutUplinks(ids: ReadonlyMap<string, number>): Map<string, number> {
  return new Map([...ids].filter(([key]) => !key.startsWith(uplinkKey(''))));
}

/** The ID in the spec, else in the status, else the one from an earlier run. */
export function settledTableId(table: RoutingTable, remembered: ReadonlyMap<string, number>): number | undefined {
  return table.spec.ipRoutingTableID ?? (table.status?.ipRoutingTableID || remembered.get(table.metadata.name));
}

/**
 * Every table's ID by its name. New tables take the lowest free IDs in the order of their names, so the result does
 * not depend on the order of the files. A table is left out when no ID is free.
 */
export function allocateTables(
  tables: readonly RoutingTable[],
  remembered: ReadonlyMap<string, number>,
  inUse: Iterable<number>,
  range: { readonly min: number; readonly max: number } = TABLE_ID_RANGE,
): Map<string, number> {
  const ids = new Map<string, number>();
  const unsettled = [];
  for (const table of tables) {
    const id = settledTableId(table, remembered);
    if (id === undefined) unsettled.push(table.metadata.name);
    else ids.set(table.metadata.name, id);
  }
  // A table that has just left the input still holds its routes, so its ID is not free yet.
  const taken = new Set([...inUse, ...remembered.values(), ...ids.values()]);
  let next = range.min;
  for (const name of unsettled.sort()) {
    while (taken.has(next)) next++;
    if (next <= range.max) ids.set(name, next++);
  }
  return ids;
}

/**
 * `allocateTables`, with the Uplinks' IDs too. An Uplink gives up an ID that it did not ask for to whoever else has it:
 * nothing refers to its table by number, and it moves with no gap.
 */
export function allocateWithUplinks(
  tables: readonly RoutingTable[],
  uplinks: readonly RoutingTable[],
  remembered: ReadonlyMap<string, number>,
  inUse: Iterable<number>,
  range?: Parameters<typeof allocateTables>[3],
): Map<string, number> {
  const claimed = new Set([
    ...tables.map((table) => settledTableId(table, remembered)),
    ...uplinks.map(({ spec }) => spec.ipRoutingTableID),
  ]);
  const keyed = uplinks.map(({ metadata, spec, status }) => {
    const name = uplinkKey(metadata.name);
    const earlier = [status?.ipRoutingTableID, remembered.get(name)].find((id) => id && !claimed.has(id));
    const ipRoutingTableID = spec.ipRoutingTableID ?? earlier;
    claimed.add(ipRoutingTableID);
    return { metadata: { name }, spec: { ipRoutingTableID } };
  });
  return allocateTables([...tables, ...keyed], withoutUplinks(remembered), [...inUse, ...remembered.values()], range);
}
