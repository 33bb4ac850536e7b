/** Table IDs for the RoutingTables that give none. */

/** As much of a RoutingTable as bears on its ID. */
interface RoutingTable {
  readonly metadata: { readonly name: string };
  readonly spec: { readonly ipRoutingTableID?: number | undefined };
  readonly status?: { readonly ipRoutingTableID?: number | undefined } | undefined;
}

export const TABLE_ID_RANGE = { min: 10000, max: 11000 } as const;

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
