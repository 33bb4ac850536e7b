/** The global hooks, and the values that they publish to every module. */
import { GLOBAL } from '../../api/module.ts';
import type { Hooks } from '../hooks/hooks.ts';
import type { Owner } from '../hooks/run.ts';
import { checksum, type JsonObject } from '../json.ts';
import type { Configurable } from '../modules/folder.ts';
import { Values } from '../values/values.ts';
import { Damper } from './damper.ts';
import { CONVERGE_QUEUE, loadHooks, startHooks, type Services } from './services.ts';

export interface Published {
  readonly values: JsonObject;
  readonly settings: JsonObject;
  readonly switches: JsonObject;
}

export class GlobalRunner {
  readonly folder: Configurable;
  readonly values: Values;
  readonly owner: Owner;
  readonly #services: Services;
  readonly #onChange: () => void;
  readonly #damper = new Damper();
  #hooks: Hooks | undefined;
  #isStarted = false;
  #enabledModules: readonly string[] = [];
  #inputs: string | undefined;
  #published: Published | undefined;
  #stage: 'beforeAll' | 'afterAll' | undefined;
  #isDue = false;

  constructor(services: Services, folder: Configurable, onChange: () => void) {
    this.#services = services;
    this.#onChange = onChange;
    this.folder = folder;
    this.values = new Values(folder);
    this.owner = {
      name: GLOBAL,
      dir: folder.dir,
      values: () => ({ global: { ...this.values.current, enabledModules: this.#enabledModules } }),
      configValues: () => ({ global: this.values.settings }),
      patch: (operations) => {
        const before = checksum(this.#state());
        this.values.patch(operations);
        if (checksum(this.#state()) === before) return;
        // beforeAll may have read the values before another queue's hook changed them, but it publishes them all.
        if (this.#stage === 'afterAll') this.#damper.call(() => this.#request('AfterAllHooksChangeGlobalValues'));
        else if (!this.#stage) this.#request('GlobalValuesChanged');
      },
    };
  }

  /** As they were when beforeAll last succeeded, so that no module sees half of a change. */
  get published(): Published | undefined {
    return this.#published;
  }

  /** What is published is about to be replaced. */
  get isDue(): boolean {
    return this.#isDue;
  }

  get hooks(): Hooks | undefined {
    return this.#hooks;
  }

  configure(base: JsonObject, settings: JsonObject): void {
    const [before, inputs] = [this.#inputs, checksum([base, settings])];
    if (inputs === before) return;
    this.#inputs = inputs;
    this.values.configure(base, settings);
    this.#request(before ? 'GlobalValuesChanged' : 'OperatorStartup');
  }

  /** True if beforeAll hooks now run for a new set. */
  setEnabled(names: readonly string[]): boolean {
    if (names.join() === this.#enabledModules.join()) return false;
    this.#enabledModules = names;
    if (this.#hooks?.has('beforeAll')) this.#request('EnabledModulesChanged');
    return this.#isDue;
  }

  afterAll(activation: string): void {
    const hooks = this.#hooks;
    if (!hooks?.has('afterAll')) return;
    const run = (signal: AbortSignal): Promise<void> =>
      this.#during('afterAll', hooks, () => hooks.runStage('afterAll', activation, signal), signal);
    this.#services.queues.add(GLOBAL, 'afterAll', { title: 'AfterAll', id: 'afterAll', run });
  }

  async stop(): Promise<void> {
    this.#damper.stop();
    const dropped = this.#services.queues.drop(GLOBAL);
    this.#hooks?.stop();
    await dropped;
    this.#services.series.forget(GLOBAL);
  }

  #state(): Published {
    const { current: values, settings, switches } = this.values;
    return { values, settings, switches };
  }

  #request(activation: string): void {
    const { queues } = this.#services;
    this.#isDue = true;
    queues.add(GLOBAL, CONVERGE_QUEUE, {
      title: 'BeforeAll',
      id: 'run',
      run: (signal) => this.#run(activation, signal),
    });
    queues.hurry(GLOBAL);
  }

  async #run(activation: string, signal: AbortSignal): Promise<void> {
    const hooks = (this.#hooks ??= (await loadHooks(this.#services, this.owner, this.#onChange, signal)).hooks);
    const work = async (): Promise<void> => {
      if (!this.#isStarted) await startHooks(this.#services, GLOBAL, hooks, signal);
      this.#isStarted = true;
      await hooks.runStage('beforeAll', activation, signal);
    };
    await this.#during('beforeAll', hooks, work, signal);
    const queue = this.#services.queues.list(GLOBAL).find(({ name }) => name === CONVERGE_QUEUE);
    this.#isDue = (queue?.tasks.length ?? 0) > 1;
    if (!this.#isDue || !this.#published) this.#published = this.#state();
    this.#onChange();
  }

  #during(
    stage: 'beforeAll' | 'afterAll',
    hooks: Hooks,
    work: () => Promise<void>,
    signal: AbortSignal,
  ): Promise<void> {
    return hooks.alone(async () => {
      this.#stage = stage;
      await work().finally(() => (this.#stage = undefined));
    }, signal);
  }
}
