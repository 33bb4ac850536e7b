/** The metrics of changes and reloads. */
import { Counter, Gauge, Histogram, Summary, type Registry } from '../../telemetry/metrics.ts';

export const RELOAD_REASONS = {
  pool: 'a pool has doubled',
  shape: 'a route needs a backend of its own',
  'large-file': 'a certificate or CA is too large for its socket',
  https: 'a route needs the HTTPS port',
  addresses: "its uplink's addresses have changed",
  files: 'the client CA, the revocation list or an error page has changed',
  memory: 'it keeps the memory of certificates that are gone',
  'failed-command': 'a live change failed',
  template: "a template's files have changed",
  crash: 'it had ended or did not answer',
} as const;

export type ReloadReason = keyof typeof RELOAD_REASONS;

export interface ProxyMetrics {
  readonly reloads: Counter<'reason'>;
  readonly liveSeconds: Histogram;
  readonly processes: Gauge;
  readonly reloadSeconds: Summary;
  readonly writeSeconds: Summary;
  readonly reloadFailure: Gauge;
}

export function proxyMetrics(registry: Registry): ProxyMetrics {
  const about = (name: string, help: string): { name: string; help: string; registers: Registry[] } => ({
    name,
    help,
    registers: [registry],
  });
  const reloads = new Counter({
    ...about('fairlead_router_reloads_total', 'New HAProxy processes after the first, by reason.'),
    labelNames: ['reason'] as const,
  });
  for (const reason of Object.keys(RELOAD_REASONS)) reloads.inc({ reason }, 0);
  return {
    reloads,
    liveSeconds: new Histogram({
      ...about('fairlead_router_event_to_live_seconds', 'From the event for a change until HAProxy serves it.'),
      buckets: [0.0005, 0.001, 0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10],
    }),
    processes: new Gauge(about('fairlead_router_haproxy_processes', 'HAProxy processes, the draining ones included.')),
    reloadSeconds: new Summary(about('template_router_reload_seconds', 'The time that HAProxy took to start.')),
    writeSeconds: new Summary(about('template_router_write_config_seconds', "The time to write HAProxy's files.")),
    reloadFailure: new Gauge(about('template_router_reload_failure', '1 if the last reload failed.')),
  };
}
