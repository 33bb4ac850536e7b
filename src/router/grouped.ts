const NONE: ReadonlyMap<string, never> = new Map<string, never>();

interface Member<Value> {
  readonly key: string;
  readonly value: Value;
}

/** Values by group and key: the shape of every index of the router. An empty group takes no memory. */
export class Grouped<Value> {
  /** Most groups have one member, which takes a fifth of the memory of a map. */
  readonly #groups = new Map<string, Member<Value> | Map<string, Value>>();

  /** Good until the group changes. */
  get(group: string): ReadonlyMap<string, Value> {
    const members = this.#groups.get(group);
    if (!members) return NONE;
    return members instanceof Map ? members : new Map<string, Value>().set(members.key, members.value);
  }

  set(group: string, key: string, value: Value): void {
    const members = this.#groups.get(group);
    if (members instanceof Map) members.set(key, value);
    else if (!members || members.key === key) this.#groups.set(group, { key, value });
    else this.#groups.set(group, new Map<string, Value>().set(members.key, members.value).set(key, value));
  }

  delete(group: string, key: string): void {
    const members = this.#groups.get(group);
    const emptied = members instanceof Map ? members.delete(key) && members.size === 0 : members?.key === key;
    if (emptied) this.#groups.delete(group);
  }
}
