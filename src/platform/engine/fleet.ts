/** The modules' runners: it makes, starts, replaces and removes them as the verdicts say. */
import type { Verdict } from '../modules/enabling.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { NO_HANDLERS } from '../webhooks/handlers.ts';
import { removalBlocker, startBlocker, type Standing } from './gates.ts';
import { ModuleRunner, type Inputs } from './runner.ts';
import type { Services } from './services.ts';

export interface Order {
  readonly verdict: Verdict;
  readonly isInstalled: boolean;
  /** Absent where the folder cannot be read. */
  readonly plan?: { readonly folder: ModuleFolder; readonly inputs: Inputs };
}

export class Fleet {
  readonly #services: Services;
  readonly #onChange: (name: string) => void;
  readonly #runners = new Map<string, ModuleRunner>();
  readonly #blockers = new Map<string, string | undefined>();
  /** The cluster's caches may show these as installed for a moment longer. */
  readonly #removed = new Set<string>();
  #orders: ReadonlyMap<string, Order> = new Map();

  constructor(services: Services, onChange: (name: string) => void) {
    this.#services = services;
    this.#onChange = onChange;
  }

  get runners(): ReadonlyMap<string, ModuleRunner> {
    return this.#runners;
  }

  /** Each module has done what it can: it has succeeded, or failed, or waits for one that has failed. */
  get isSettled(): boolean {
    return [...this.#runners.values()].every(
      ({ progress: { step, error } }) => step === 'idle' || step === 'waiting' || error !== undefined,
    );
  }

  /** A module waits at a gate, which time alone may open. */
  get hasWaiting(): boolean {
    return [...this.#blockers.values()].some(Boolean);
  }

  blockerOf(name: string): string | undefined {
    return this.#blockers.get(name);
  }

  wasRemoved(name: string): boolean {
    return this.#removed.has(name);
  }

  /** The orders are in the modules' order. */
  async command(orders: ReadonlyMap<string, Order>): Promise<void> {
    for (const name of [...this.#orders.keys()].filter((each) => !orders.has(each))) {
      await this.#drop(name);
      await this.#services.publish(name, NO_HANDLERS);
    }
    this.#orders = orders;
    for (const [name, { verdict, isInstalled, plan }] of orders) {
      // With no folder, its owner may well be uninstalling it by hand.
      if (!plan) this.#runners.get(name)?.release.stopHealing();
      if (verdict.state === 'held') continue;
      const isOn = verdict.state === 'on';
      const before = this.#runners.get(name);
      const isLeaving = before && ['removing', 'removed'].includes(before.progress.step);
      if (before && (before.folder !== plan?.folder || (isOn && isLeaving))) await this.#drop(name);
      if (!plan || !(isOn || (isInstalled && !this.#removed.has(name)))) continue;
      const known = this.#runners.get(name);
      const runner = known ?? new ModuleRunner(this.#services, plan.folder, plan.inputs, () => this.#onChange(name));
      this.#runners.set(name, runner);
      this.#removed.delete(name);
      if (isOn && known) runner.configure(plan.inputs);
      else if (isOn) runner.prepare();
    }
  }

  /** Lets through the modules whose turn has come. True if a removal has ended. */
  async advance(): Promise<boolean> {
    const gone = [...this.#runners].filter(([, { progress }]) => progress.step === 'removed').map(([name]) => name);
    for (const name of gone) {
      this.#removed.add(name);
      await this.#drop(name);
    }
    const all = [...this.#orders].flatMap(([name, { verdict }]) => {
      const runner = this.#runners.get(name);
      return runner && verdict.state !== 'held' ? [standingOf(runner, verdict.state === 'on')] : [];
    });
    for (const module of all.filter(({ isOn }) => !isOn).reverse()) {
      if (module.progress.step === 'removing') continue;
      if (this.#passes(module, removalBlocker(module, all, performance.now()))) await module.runner.remove();
    }
    for (const module of all.filter(({ isOn, runner }) => isOn && !runner.isStarted))
      if (this.#passes(module, startBlocker(module, all, performance.now()))) module.runner.start();
    return gone.length > 0;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.#runners.keys()].map((name) => this.#drop(name)));
  }

  #passes({ name }: Standing, blocker: string | undefined): boolean {
    if (blocker !== this.#blockers.get(name)) this.#onChange(name);
    this.#blockers.set(name, blocker);
    return !blocker;
  }

  async #drop(name: string): Promise<void> {
    await this.#runners.get(name)?.stop();
    this.#runners.delete(name);
    this.#blockers.delete(name);
  }
}

/** Its progress is always the runner's latest. */
function standingOf(runner: ModuleRunner, isOn: boolean): Standing & { readonly runner: ModuleRunner } {
  return {
    name: runner.folder.name,
    folder: runner.folder,
    isOn,
    runner,
    get progress() {
      return runner.progress;
    },
  };
}
