/** The platform's own metrics, under the names that Deckhouse's dashboards and alerts read. */
import { Counter, Gauge, Histogram, Registry } from '../telemetry/metrics.ts';

const BUCKETS = [0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 60, 300];
const HOOK_LABELS = ['module', 'hook', 'binding', 'queue', 'activation'];

export interface HookMeters {
  readonly seconds: Histogram;
  readonly errors: Counter;
  readonly allowedErrors: Counter;
}

export class Meters {
  readonly registry = new Registry();
  readonly liveTicks = this.#counter('live_ticks', 'Grows every ten seconds while the process works.');
  readonly moduleHooks = this.#ofHooks('module');
  readonly globalHooks = this.#ofHooks('global');
  readonly runErrors = this.#counter('module_run_errors_total', 'Failed runs of a module.', ['module']);
  readonly deleteErrors = this.#counter('module_delete_errors_total', 'Failed removals of a module.', ['module']);
  readonly runSeconds = this.#histogram('module_run_seconds', 'Runs of a module.', ['module', 'activation']);
  readonly helmSeconds = this.#histogram('module_helm_seconds', "Helm's part of a run.", ['module', 'activation']);
  readonly convergenceSeconds = this.#counter('convergence_seconds', 'Time spent converging.', ['activation']);
  readonly convergences = this.#counter('convergence_total', 'Times that all modules have settled.', ['activation']);
  readonly queueLength = this.#gauge('tasks_queue_length', 'Tasks in a queue.', ['queue', 'module']);
  readonly bindings = this.#gauge('binding_count', "A hook's bindings.", ['module', 'hook']);
  readonly snapshotObjects = this.#gauge('kube_snapshot_objects', 'Objects in a snapshot.', HOOK_LABELS.slice(0, 4));

  #ofHooks(kind: string): HookMeters {
    return {
      seconds: this.#histogram(`${kind}_hook_run_seconds`, `Runs of ${kind} hooks.`, HOOK_LABELS),
      errors: this.#counter(`${kind}_hook_errors_total`, `Failed runs of ${kind} hooks.`, HOOK_LABELS),
      allowedErrors: this.#counter(`${kind}_hook_allowed_errors_total`, 'Failed runs with allowFailure.', HOOK_LABELS),
    };
  }

  #counter(name: string, help: string, labelNames: string[] = []): Counter {
    return new Counter({ name: `deckhouse_${name}`, help, labelNames, registers: [this.registry] });
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name: `deckhouse_${name}`, help, labelNames, registers: [this.registry] });
  }

  #histogram(name: string, help: string, labelNames: string[]): Histogram {
    return new Histogram({ name: `deckhouse_${name}`, help, labelNames, buckets: BUCKETS, registers: [this.registry] });
  }
}
