/** What passed every check here, and HAProxy refused all the same. */
import type { Refusal, RouteModel } from './model.ts';

function materialsOf({ certificate, trust }: RouteModel): string[] {
  return [certificate?.id, trust?.authority.id].flatMap((id) => id ?? []);
}

export class ProxyRefusals {
  #byMaterial = new Map<string, Refusal>();
  /** By the key of the object, and then of the route. */
  readonly #bySource = new Map<string, Map<string, Refusal>>();
  #unswept = false;

  addMaterial(id: string, message: string): void {
    this.#byMaterial.set(id, { reason: 'ExtendedValidationFailed', about: 'tls', message });
    this.#unswept = true;
  }

  addRoute({ source, key }: RouteModel, message: string): void {
    const refusals = this.#bySource.get(source) ?? new Map<string, Refusal>();
    this.#bySource.set(source, refusals.set(key, { reason: 'ExtendedValidationFailed', about: 'spec', message }));
  }

  /** Gives the routes of an object another try. */
  pardon(source: string): void {
    this.#bySource.delete(source);
  }

  of(route: RouteModel): Refusal | undefined {
    const own = this.#bySource.get(route.source)?.get(route.key);
    if (own || this.#byMaterial.size === 0) return own;
    return materialsOf(route).flatMap((id) => this.#byMaterial.get(id) ?? [])[0];
  }

  /**
   * After `addMaterial`, finds the objects that are concerned, and forgets the materials that nothing uses any more.
   * That is rare enough to look at every route, and saves an index.
   */
  sweep(allRoutes: () => Iterable<RouteModel>): string[] {
    if (!this.#unswept) return [];
    const [sources, used] = [new Set<string>(), new Map<string, Refusal>()];
    for (const route of allRoutes()) {
      for (const id of materialsOf(route)) {
        const refusal = this.#byMaterial.get(id);
        if (!refusal) continue;
        used.set(id, refusal);
        sources.add(route.source);
      }
    }
    this.#byMaterial = used;
    this.#unswept = false;
    return [...sources];
  }
}
