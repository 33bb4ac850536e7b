/** A daemon's work as metrics and log lines: one line for each change, a summary for many, and each obstacle once. */
import { formatDiagnostic, type InvalidInput } from '../../manifests/diagnostic.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import {
  describeCounts,
  describeEntry,
  describeObstacle,
  describeWarnings,
  describeWhy,
  groupDigits,
  PAST_TENSE,
} from '../describe.ts';
import type { Rollback } from '../guard/guard.ts';
import { describeProbes, type Probe } from '../guard/probe.ts';
import type { Change, DesiredState, Obstacle, UplinkState } from '../model.ts';
import { describeSkipped } from '../resolve/host.ts';
import type { Proposal } from '../target.ts';
import type { Trigger } from './keeper.ts';
import type { HostMetrics } from './metrics.ts';
import type { Observer } from './steward.ts';

const MAX_LINES = 20;
const PREFIXES = { input: '', drift: 'repaired drift: ', rollback: 'rollback: ' } as const;

export class Reporter implements Observer {
  readonly #log: Logger;
  readonly #metrics: HostMetrics;
  #reported = new Set<string>();
  onObstructed: (() => void) | undefined;
  onKeeping: (() => void) | undefined;
  obstacles: readonly Obstacle[] = [];
  uplinks: readonly UplinkState[] = [];
  lastChange: { readonly at: string; readonly trigger: Trigger; readonly changes: number } | undefined;

  constructor(log: Logger, metrics: HostMetrics) {
    this.#log = log;
    this.#metrics = metrics;
  }

  proposed({ warnings, skipped }: Proposal): void {
    for (const warning of warnings.slice(0, MAX_LINES)) this.#log.warn(formatDiagnostic(warning));
    if (warnings.length > MAX_LINES)
      this.#log.warn(`${groupDigits(warnings.length)} warnings in all: fairlead validate lists them`);
    for (const each of skipped) this.#log.info(describeSkipped(each));
  }

  invalid({ diagnostics }: InvalidInput): void {
    this.#metrics.failures.labels('invalid').inc();
    for (const each of diagnostics.slice(0, MAX_LINES)) this.#log.error(formatDiagnostic(each));
    this.#log.error({ errors: diagnostics.length }, 'the input is not valid, so the last good state stays in force');
  }

  unguarded(probes: readonly Probe[]): void {
    this.#log.warn(`probe ${describeProbes(probes)} fails already, so it cannot guard this change`);
  }

  changed(changes: readonly Change[], trigger: Trigger, ms: number): void {
    this.#metrics.applyTime.labels(trigger).observe(ms / 1000);
    if (changes.length === 0) return;
    this.lastChange = { at: new Date().toISOString(), trigger, changes: changes.length };
    for (const kind of trigger === 'drift' ? new Set(changes.map((change) => change.kind)) : []) {
      this.#metrics.repairs.labels(kind).inc(changes.filter((change) => change.kind === kind).length);
    }
    if (changes.length > MAX_LINES) {
      const summary = `${PREFIXES[trigger]}${describeCounts(changes, true)} in ${Math.round(ms)} ms`;
      return this.#log.info({ trigger, changes: changes.length, ms: Math.round(ms) }, summary);
    }
    for (const change of changes) {
      const { action, kind, origin: resource } = change;
      const line = `${PREFIXES[trigger]}${PAST_TENSE[action]} ${describeEntry(change)} (${describeWhy(change)})`;
      this.#log.info({ trigger, action, kind, resource }, line);
    }
  }

  obstructed(obstacles: readonly Obstacle[], uplinks: readonly UplinkState[]): void {
    const warned = describeWarnings(this.uplinks);
    for (const warning of describeWarnings(uplinks)) if (!warned.includes(warning)) this.#log.warn(warning);
    this.uplinks = uplinks;
    const lines = new Map(obstacles.slice(0, MAX_LINES).map((obstacle) => [describeObstacle(obstacle), obstacle]));
    for (const [line, { kind, origin: resource, reason }] of lines) {
      if (!this.#reported.has(line)) this.#log.error({ kind, resource, reason }, `not in force: ${line}`);
    }
    if (obstacles.length !== this.obstacles.length && obstacles.length > MAX_LINES) {
      this.#log.error(
        { entries: obstacles.length },
        `${groupDigits(obstacles.length)} entries in all are not in force`,
      );
    }
    if (obstacles.length === 0 && this.obstacles.length > 0) this.#log.info('everything is in force again');
    if (obstacles.length > 0) this.#metrics.failures.labels('not-in-force').inc();
    this.#metrics.notInForce.set(obstacles.length);
    this.#reported = new Set(lines.keys());
    this.obstacles = obstacles;
    this.onObstructed?.();
  }

  rolledBack({ cause, reason, outcome, ms }: Rollback): void {
    this.#metrics.rollbacks.labels(cause).inc();
    this.changed(outcome.applied, 'rollback', ms);
    for (const obstacle of [...outcome.conflicts, ...outcome.refused].slice(0, MAX_LINES)) {
      this.#log.error(`could not be restored: ${describeObstacle(obstacle)}`);
    }
    this.#log.error({ cause }, `the change was rolled back: ${reason}`);
  }

  held(): void {
    this.#log.warn('the routing in this input was rolled back, and is not tried again until it changes');
  }

  keeping({ uplinks, vlans, routes, rules }: DesiredState): void {
    const counts = { uplink: uplinks.length, vlan: vlans.length, route: routes.all.length, rule: rules.length };
    for (const [kind, count] of Object.entries(counts)) this.#metrics.managed.labels(kind).set(count);
    this.onKeeping?.();
  }

  failed(error: unknown): void {
    this.#metrics.failures.labels('error').inc();
    this.#log.error(`kernel routing: ${messageOf(error)}`);
  }
}
