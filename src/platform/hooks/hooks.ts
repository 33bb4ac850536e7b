/** One owner's hooks at work: their stages, snapshots, events, schedules and webhooks. */
import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import { GLOBAL_STAGES, MODULE_STAGES, type Sharing, type Stage } from '../../api/hook-config.ts';
import { GLOBAL } from '../../api/module.ts';
import { Slots } from '../../kube/slots.ts';
import { untilAborted, within } from '../../reconcile/queue.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { parseJsonStream, type JsonObject } from '../json.ts';
import type { Meters } from '../metrics.ts';
import { MAIN_QUEUE, type Queues } from '../queues.ts';
import { admissionAnswer, bareVersion, conversionAnswer, type Handlers } from '../webhooks/handlers.ts';
import type { Hook } from './discover.ts';
import { Feed } from './feed.ts';
import { bucketOf, keepSchedule } from './pace.ts';
import { runHook, type Owner, type Responses, type Surroundings } from './run.ts';
import { contextsOf, HookTask, snapshotsFor, type Trigger } from './triggers.ts';
import { NoSuchKind } from './watch.ts';

export interface HookServices extends Surroundings {
  readonly queues: Queues;
  readonly meters: Meters;
}

interface Live {
  readonly hook: Hook;
  readonly feeds: readonly Feed[];
  readonly wait: (now: number) => number;
  /** Of the steps that are done once: onStartup and Synchronization. */
  readonly done: Set<string>;
  error?: string;
}

interface Occasion {
  readonly binding: string;
  readonly activation: string;
  readonly queue?: string;
  readonly allowFailure?: boolean;
}

function snapshotsOf({ feeds }: Live, names?: readonly string[]): JsonObject {
  const wanted = feeds.filter(({ binding }) => !names || names.includes(binding.name));
  return Object.fromEntries(wanted.map(({ binding, watch }) => [binding.name, watch?.snapshot ?? []]));
}

export class Hooks {
  readonly #services: HookServices;
  readonly #owner: Owner;
  readonly #all: readonly Live[];
  readonly #onChange: () => void;
  readonly #main = new Slots(1);
  readonly #watching = new AbortController();
  readonly #triggering = new AbortController();

  /** `onChange` is called when a hook begins or ceases to fail. */
  constructor(services: HookServices, owner: Owner, hooks: readonly Hook[], onChange: () => void) {
    this.#services = services;
    this.#owner = owner;
    this.#onChange = onChange;
    this.#all = hooks.map((hook) => {
      const feeds = hook.config.kubernetes.map((each) => new Feed(each, (trigger) => this.#enqueue(live, trigger)));
      const live: Live = { hook, feeds, wait: bucketOf(hook.config.settings), done: new Set() };
      return live;
    });
  }

  get states(): { readonly name: string; readonly error?: string }[] {
    return this.#all.map(({ hook, error }) => ({ name: hook.name, error }));
  }

  get hasReadiness(): boolean {
    return this.#all.some(({ hook }) => hook.isReadiness);
  }

  /** By hook. */
  get snapshots(): JsonObject {
    return Object.fromEntries(this.#all.map((live) => [live.hook.name, snapshotsOf(live)]));
  }

  get handlers(): Handlers {
    const admissions = this.#all.flatMap((live) =>
      (['Validating', 'Mutating'] as const).flatMap((type) =>
        live.hook.config[`kubernetes${type}`].map((spec) => ({
          type,
          spec,
          review: async (review: JsonObject, signal: AbortSignal) => {
            await this.watch(signal, undefined, [live]);
            return this.#ask(live, spec, { type, review }, 'VALIDATING_RESPONSE_PATH', admissionAnswer, signal);
          },
        })),
      ),
    );
    const conversions = this.#all.flatMap((live) =>
      live.hook.config.kubernetesCustomResourceConversion.flatMap((binding) =>
        binding.conversions.map((versions) => ({
          crdName: binding.crdName,
          from: bareVersion(versions.fromVersion),
          to: bareVersion(versions.toVersion),
          convert: (review: JsonObject, signal: AbortSignal) => {
            const fields = { type: 'Conversion', ...versions, review };
            return this.#ask(live, binding, fields, 'CONVERSION_RESPONSE_PATH', conversionAnswer, signal);
          },
        })),
      ),
    );
    return { admissions, conversions };
  }

  has(stage: Stage): boolean {
    return this.#all.some(({ hook }) => hook.config[stage] !== undefined);
  }

  /** Does the work while no task of the queue `main` runs. */
  async alone<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    await this.#main.take(signal);
    return work().finally(() => this.#main.release());
  }

  /** onStartup, Synchronization, and then events and schedules. A further call goes on where a failed one stopped. */
  async start(signal: AbortSignal): Promise<void> {
    await this.runStage('onStartup', 'Startup', signal);
    await this.watch(signal);
    const fresh = this.#all.filter(({ done }) => !done.has('Synchronization'));
    for (const live of fresh) {
      await this.#synchronize(live, signal);
      live.done.add('Synchronization');
      for (const binding of live.hook.config.schedule) {
        const tick = (): void => this.#enqueue(live, { binding, type: 'Schedule' });
        void keepSchedule(binding.crontab, tick, this.#triggering.signal);
      }
    }
  }

  /** Fills the snapshots, and runs nothing. For an owner that is leaving, that of a kind which has gone stays empty. */
  async watch(signal: AbortSignal, state?: 'leaving', all = this.#all): Promise<void> {
    const open = (hook: Hook, feed: Feed): Promise<void> =>
      feed.open(this.#services, this.#watching.signal).catch((error: unknown) => {
        if (state && error instanceof NoSuchKind) return;
        throw new Error(`${hook.name}, binding ${feed.binding.name}: ${messageOf(error)}`, { cause: error });
      });
    const opening = Promise.allSettled(all.flatMap(({ hook, feeds }) => feeds.map((feed) => open(hook, feed))));
    const waiting = within(signal);
    const results = await Promise.race([opening, untilAborted(waiting.signal)]).finally(() => waiting.abort());
    signal.throwIfAborted();
    for (const result of results ?? []) if (result.status === 'rejected') throw result.reason;
  }

  async runStage(stage: Stage, activation: string, signal: AbortSignal): Promise<void> {
    const orderOf = ({ hook }: Live): number => hook.config[stage] ?? NaN;
    const due = this.#all.filter((live) => !Number.isNaN(orderOf(live)) && !live.done.has(stage));
    for (const live of due.sort((a, b) => orderOf(a) - orderOf(b))) {
      const context = { binding: stage, ...(stage !== 'onStartup' && { snapshots: snapshotsOf(live) }) };
      await this.#run(live, [context], { binding: stage, activation }, signal);
      if (stage === 'onStartup') live.done.add(stage);
    }
  }

  /** Sets the gauges, which the caller has cleared. */
  measure(): void {
    const { bindings, snapshotObjects } = this.#services.meters;
    for (const { hook, feeds } of this.#all) {
      const labels = { module: this.#owner.name, hook: hook.name };
      const { config } = hook;
      const stages = (['onStartup', ...GLOBAL_STAGES, ...MODULE_STAGES] as const).filter((each) => each in config);
      bindings.set(labels, stages.length + Object.values(config).filter(Array.isArray).flat().length);
      for (const { binding, watch } of feeds)
        snapshotObjects.set({ ...labels, binding: binding.name, queue: binding.queue || MAIN_QUEUE }, watch?.size ?? 0);
    }
  }

  /** No more events and ticks. The snapshots stay live. */
  silence(): void {
    this.#triggering.abort();
  }

  stop(): void {
    this.silence();
    this.#watching.abort();
  }

  async #synchronize(live: Live, signal: AbortSignal): Promise<void> {
    const all = live.feeds.map((feed) => ({ ...feed.binding, trigger: feed.synchronization() }));
    const run = all.filter(({ executeHookOnSynchronization }) => executeHookOnSynchronization);
    const later = run.filter(({ waitForSynchronization, queue }) => !waitForSynchronization && queue);
    const now = run.filter((each) => !later.includes(each)).map(({ trigger }) => trigger);
    const silent = all.filter((each) => !run.includes(each)).map(({ trigger }) => trigger);
    for (const { begin } of silent) begin?.();
    if (now.length > 0) {
      await this.#runFor(live, now, signal).catch((error: unknown) => {
        if (signal.aborted || now.some(({ binding }) => !binding.allowFailure)) throw error;
        this.#services.log.warn(`${this.#owner.name}: Synchronization failed, as it may: ${messageOf(error)}`);
      });
    }
    for (const { end } of silent) end?.();
    for (const { trigger } of later) this.#enqueue(live, trigger);
  }

  #enqueue(live: Live, trigger: Trigger): void {
    if (this.#triggering.signal.aborted) return;
    const queue = trigger.binding.queue || MAIN_QUEUE;
    const task = new HookTask(live.hook, trigger, async (triggers, signal) => {
      await sleep(live.wait(performance.now()), undefined, { signal });
      const run = (): Promise<void> => this.#runFor(live, triggers, signal);
      await (queue === MAIN_QUEUE ? this.alone(run, signal) : run());
    });
    this.#services.queues.add(this.#owner.name, queue, task);
  }

  async #runFor(live: Live, triggers: readonly Trigger[], signal: AbortSignal): Promise<void> {
    const contexts = contextsOf(triggers, live.hook.config.kubernetes, (names) => snapshotsOf(live, names));
    const allowFailure = triggers.every(({ binding }) => binding.allowFailure);
    const { binding, type = '' } = triggers[0] ?? {};
    const occasion = { binding: binding?.name ?? '', activation: type, queue: binding?.queue, allowFailure };
    let isOver = allowFailure;
    try {
      await this.#run(live, contexts, occasion, signal);
      isOver = true;
    } finally {
      if (isOver) for (const { end } of triggers) end?.();
    }
  }

  async #ask<T>(
    live: Live,
    binding: Sharing,
    fields: JsonObject & { readonly type: string },
    variable: keyof Responses,
    answer: z.ZodType<T>,
    signal: AbortSignal,
  ): Promise<T> {
    const snapshots = snapshotsFor(binding, live.hook.config.kubernetes, (names) => snapshotsOf(live, names));
    const context = { binding: binding.name, ...fields, ...snapshots };
    const responses = await this.#run(live, [context], { binding: binding.name, activation: fields.type }, signal);
    const { data } = answer.safeParse(parseJsonStream(responses[variable] ?? '')?.at(-1));
    if (!data) throw new Error(`${live.hook.name} wrote no valid answer to $${variable}`);
    return data;
  }

  async #run(live: Live, contexts: readonly JsonObject[], occasion: Occasion, signal: AbortSignal): Promise<Responses> {
    const { name: module } = this.#owner;
    const { binding, activation, queue, allowFailure } = occasion;
    const labels = { module, hook: live.hook.name, binding, queue: queue || MAIN_QUEUE, activation };
    const meters = this.#services.meters[module === GLOBAL ? 'globalHooks' : 'moduleHooks'];
    const [stopTimer, before] = [meters.seconds.startTimer(labels), live.error];
    try {
      const responses = await runHook(this.#services, this.#owner, live.hook, contexts, signal);
      live.error = undefined;
      return responses;
    } catch (error) {
      if (signal.aborted) throw error;
      meters[allowFailure ? 'allowedErrors' : 'errors'].inc(labels);
      live.error = messageOf(error);
      throw error;
    } finally {
      stopTimer();
      if (live.error !== before) this.#onChange();
    }
  }
}
