import { Counter, Gauge, Histogram, Registry } from '../../telemetry/metrics.ts';

const KINDS = ['vlan', 'address', 'route', 'rule'];

/** Each series starts at zero, so that the first event shows as an increase. */
function counter(registry: Registry, name: string, help: string, label: string, values: readonly string[]): Counter {
  const metric = new Counter({ name, help, labelNames: [label], registers: [registry] });
  for (const value of values) metric.labels(value).inc(0);
  return metric;
}

export interface HostMetrics {
  readonly registry: Registry;
  readonly managed: Gauge;
  readonly notInForce: Gauge;
  readonly rolledBack: Gauge;
  readonly applyTime: Histogram;
  readonly failures: Counter;
  readonly repairs: Counter;
  readonly rollbacks: Counter;
  readonly refusals: Counter;
}

export function hostMetrics(isRolledBack: () => boolean): HostMetrics {
  const registry = new Registry();
  const registers = [registry];
  return {
    registry,
    managed: new Gauge({
      name: 'fairlead_managed_entries',
      help: 'Entries in the desired state.',
      labelNames: ['kind'],
      registers,
    }),
    notInForce: new Gauge({
      name: 'fairlead_entries_not_in_force',
      help: 'Entries in conflict, or refused by the kernel.',
      registers,
    }),
    rolledBack: new Gauge({
      name: 'fairlead_rolled_back',
      help: '1 from a rollback until other input comes.',
      registers,
      collect() {
        this.set(Number(isRolledBack()));
      },
    }),
    applyTime: new Histogram({
      name: 'fairlead_apply_duration_seconds',
      help: 'Time taken to make a set of changes.',
      labelNames: ['trigger'],
      buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60],
      registers,
    }),
    failures: counter(
      registry,
      'fairlead_apply_failures_total',
      'Input that was invalid, passes that left entries out of force, and errors.',
      'reason',
      ['invalid', 'not-in-force', 'error'],
    ),
    repairs: counter(registry, 'fairlead_drift_repairs_total', 'Changes made to repair drift.', 'kind', KINDS),
    rollbacks: counter(registry, 'fairlead_rollbacks_total', 'Changes that were undone.', 'cause', [
      'probe',
      'unconfirmed',
      'request',
    ]),
    refusals: counter(registry, 'fairlead_api_refusals_total', 'API requests that were denied access.', 'reason', [
      'origin',
      'token',
      'address',
    ]),
  };
}
