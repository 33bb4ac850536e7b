/** Why a hook runs, how its reasons merge while they wait, and the contexts that they become. */
import { snapshotNames, type Sharing } from '../../api/hook-config.ts';
import type { JsonObject } from '../json.ts';
import type { Task } from '../queues.ts';
import type { Hook } from './discover.ts';

export interface Trigger {
  readonly binding: Sharing & { readonly queue?: string; readonly allowFailure?: boolean };
  readonly type: 'Schedule' | 'Synchronization' | 'Event';
  /** Called at the start of each try, for the context's own fields. */
  readonly begin?: () => JsonObject;
  /** Called when it needs no further try. */
  readonly end?: () => void;
}

export type Snapshots = (names: readonly string[]) => JsonObject;

/** The field `snapshots`, if the binding gets any. */
export function snapshotsFor(binding: Sharing, all: readonly Sharing[], read: Snapshots): JsonObject {
  const names = snapshotNames(binding, all);
  return names.length > 0 || binding.group ? { snapshots: read(names) } : {};
}

/** Neighbours of one group become one context. */
export function contextsOf(triggers: readonly Trigger[], all: readonly Sharing[], read: Snapshots): JsonObject[] {
  return triggers.flatMap(({ binding, type, begin }, index) => {
    const { name, group } = binding;
    const fields = begin?.();
    if (group && triggers[index + 1]?.binding.group === group) return [];
    const own = group ? { type: 'Group', groupName: group } : { type, ...fields };
    return [{ binding: name, ...own, ...snapshotsFor(binding, all, read) }];
  });
}

/** A tick, or a call to a group, says nothing that an earlier one which still waits does not. */
function identityOf({ binding, type, end }: Trigger, hook: Hook): string | undefined {
  if (type === 'Schedule') return `${hook.name} schedule ${hook.config.schedule.findIndex((each) => each === binding)}`;
  return binding.group && !end ? `${hook.name} group ${binding.group}` : undefined;
}

export class HookTask implements Task {
  readonly id: string | undefined;
  readonly #hook: Hook;
  readonly #triggers: Trigger[];
  readonly #ids = new Set<string | undefined>();
  readonly #run: (triggers: readonly Trigger[], signal: AbortSignal) => Promise<void>;

  constructor(hook: Hook, trigger: Trigger, run: (triggers: readonly Trigger[], signal: AbortSignal) => Promise<void>) {
    this.id = identityOf(trigger, hook);
    this.#ids.add(this.id);
    this.#hook = hook;
    this.#triggers = [trigger];
    this.#run = run;
  }

  get title(): string {
    const reasons = new Set(this.#triggers.map(({ type, binding }) => `${type} ${binding.name}`));
    return `${this.#hook.name}: ${[...reasons].join(', ')}`;
  }

  get allowFailure(): boolean {
    return this.#triggers.every(({ binding }) => binding.allowFailure);
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#run(this.#triggers, signal);
  }

  absorb(next: Task): boolean {
    if (!(next instanceof HookTask) || next.#hook !== this.#hook) return false;
    if (next.id === undefined || !this.#ids.has(next.id)) this.#triggers.push(...next.#triggers);
    this.#ids.add(next.id);
    return true;
  }
}
