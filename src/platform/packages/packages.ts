/** Wires repositories, their catalogue and Applications. */
import { untilAborted } from '../../reconcile/queue.ts';
import { runAll } from '../loop.ts';
import { Applications, type ApplicationsOptions } from './applications.ts';
import { PackageCatalogue, type CatalogueOptions } from './catalogue.ts';
import { Repositories } from './repositories.ts';

export class Packages {
  readonly applications: Applications;
  readonly #repositories: Repositories;
  readonly #catalogues: readonly PackageCatalogue[];
  readonly #hasSettings: () => Promise<unknown>;

  constructor(options: Omit<ApplicationsOptions, 'catalogue' | 'repositories'>) {
    const shared: CatalogueOptions = {
      ...{ client: options.client, log: options.log },
      applications: () => this.applications.informer.list(),
      hasRepository: (name) => !!this.#repositories.informer.get(name),
      onChange: () => this.applications.wake(),
    };
    const catalogues = {
      Application: new PackageCatalogue('Application', shared),
      Module: new PackageCatalogue('Module', shared),
    };
    this.#catalogues = Object.values(catalogues);
    this.#repositories = new Repositories(options, catalogues, () => {
      for (const part of [...this.#catalogues, this.applications]) part.wake();
    });
    this.applications = new Applications({
      ...options,
      catalogue: catalogues.Application,
      repositories: this.#repositories,
    });
    this.#hasSettings = () => Promise.all([options.engine.hasSettings, options.registry.synced]);
  }

  async run(signal: AbortSignal): Promise<void> {
    const parts = [this.applications, this.#repositories, ...this.#catalogues];
    const catalogued = this.#catalogues.flatMap(({ packages, versions }) => [packages, versions]);
    const informers = [
      this.applications.informer,
      this.#repositories.informer,
      this.#repositories.operations,
      ...catalogued,
    ];
    const watching = runAll(informers, signal);
    await Promise.race([
      Promise.all([this.#hasSettings(), ...informers.map(({ synced }) => synced)]),
      untilAborted(signal),
    ]);
    await Promise.all([
      runAll(
        parts.map(({ work }) => work),
        signal,
      ),
      watching,
    ]);
    await this.applications.stop();
  }
}
