/** Allowlists as keys of one prefix map. HAProxy looks up `list/digits/address`, with the address in hex. */
import { bitsOf, type Prefix } from '../../api/ip.ts';
import { LiveMap } from './live-map.ts';
import { digest, MAPS } from './names.ts';

const ALLOWED = { rank: 0, value: '1' };

/** A length that ends inside a hex digit becomes each digit that it covers: at most 8. */
export function hexPrefixes({ address, length }: Prefix): string[] {
  const bits = bitsOf(address);
  const digits = Math.ceil(length / 4);
  const spare = BigInt(digits * 4 - length);
  const first = (BigInt(address) >> BigInt(bits - length)) << spare;
  return Array.from({ length: 2 ** Number(spare) }, (_, index) => {
    const hex = (first + BigInt(index)).toString(16).toUpperCase();
    return `${bits / 4}/${digits === 0 ? '' : hex.padStart(digits, '0')}`;
  });
}

/** A list is named by its content, so that a route changes from one to another in a single step. */
export class Allowlists {
  readonly map = new LiveMap(MAPS.allow);
  readonly #lists = new Map<string, { readonly keys: readonly string[]; users: number }>();
  readonly #unused = new Set<string>();

  get isTidy(): boolean {
    return this.#unused.size === 0;
  }

  /** Gives the list's name. */
  hold(prefixes: readonly Prefix[]): string {
    const keys = prefixes.flatMap(hexPrefixes);
    const name = digest(keys.join());
    const list = this.#lists.get(name) ?? { keys, users: 0 };
    this.#lists.set(name, list);
    this.#unused.delete(name);
    if (list.users++ === 0) for (const key of keys) this.map.bid(`${name}/${key}`, name, ALLOWED);
    return name;
  }

  /** The list stays until `tidy`: a request that has just been matched may still ask for it. */
  release(name: string): void {
    const list = this.#lists.get(name);
    if (list && --list.users === 0) this.#unused.add(name);
  }

  tidy(): void {
    for (const name of this.#unused) {
      for (const key of this.#lists.get(name)?.keys ?? []) this.map.bid(`${name}/${key}`, name, undefined);
      this.#lists.delete(name);
    }
    this.#unused.clear();
  }
}
