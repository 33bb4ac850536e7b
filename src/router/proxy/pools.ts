/** The pooled backends of one HAProxy process, by shape. */
import { STANDARD_SHAPES, type Shape } from './shape.ts';
import { Slot } from './slot.ts';

/** By the name of a shape. */
export type PoolSizes = ReadonlyMap<string, number>;

interface Pool {
  readonly size: number;
  readonly free: Slot[];
}

/** At least a quarter of a pool starts spare. A shape of a route's own has room for each route to move. */
function sizeFor({ mode, lines }: Shape, used: number): number {
  return lines.length > 0 ? used * 2 : Math.max(mode === 'http' ? 128 : 32, Math.ceil((used * 4) / 3));
}

export class Pools {
  readonly slots: Slot[] = [];
  readonly #pools = new Map<string, Pool>();

  /** `wanted` has the shape of each route. */
  constructor(wanted: Iterable<Shape>, atLeast: PoolSizes) {
    const demand = new Map(STANDARD_SHAPES.map((shape) => [shape.name, { shape, used: 0 }]));
    for (const shape of wanted) {
      const entry = demand.get(shape.name) ?? { shape, used: 0 };
      demand.set(shape.name, entry);
      entry.used++;
    }
    for (const [name, { shape, used }] of demand) {
      const size = Math.max(sizeFor(shape, used), atLeast.get(name) ?? 0);
      const free = Array.from({ length: size }, (_, index) => new Slot(shape, index));
      for (const slot of free) this.slots.push(slot);
      this.#pools.set(name, { size, free: free.reverse() });
    }
  }

  sizeOf(shape: string): number {
    return this.#pools.get(shape)?.size ?? 0;
  }

  freeIn(shape: string): number {
    return this.#pools.get(shape)?.free.length ?? 0;
  }

  take({ name }: Shape): Slot {
    const slot = this.#pools.get(name)?.free.pop();
    if (!slot) throw new Error(`the pool of ${name} backends is used up`);
    return slot;
  }

  giveBack(slot: Slot): void {
    this.#pools.get(slot.shape.name)?.free.push(slot);
  }

  /** The standard pools with less than the share `spare` free. The others grow only when a route finds no room. */
  shortOf(spare: number): string[] {
    return STANDARD_SHAPES.map(({ name }) => name).filter((name) => this.freeIn(name) < this.sizeOf(name) * spare);
  }

  /** The sizes for the next process. */
  doubling(shapes: readonly string[]): PoolSizes {
    return new Map(Array.from(this.#pools, ([name, { size }]) => [name, size * (shapes.includes(name) ? 2 : 1)]));
  }
}
