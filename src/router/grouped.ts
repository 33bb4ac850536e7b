const NONE: ReadonlyMap<string, never> = new Map<string, never>();

/** Values by group and key: the shape of every index of the router. An empty group takes no memory. */
export class Grouped<Value> {
  readonly #groups = new Map<string, Map<string, Value>>();

  get(group: string): ReadonlyMap<string, Value> {
    return this.#groups.get(group) ?? NONE;
  }

  set(group: string, key: string, value: Value): void {
    this.#groups.set(group, (this.#groups.get(group) ?? new Map<string, Value>()).set(key, value));
  }

  delete(group: string, key: string): void {
    const members = this.#groups.get(group);
    if (members?.delete(key) && members.size === 0) this.#groups.delete(group);
  }
}
