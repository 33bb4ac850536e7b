/** What `run` and `agent` share: a steward with its log and metrics, and the following of files. */
import { InvalidInput } from '../../manifests/diagnostic.ts';
import type { Manifests } from '../../manifests/parse.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import { serveTelemetry, type ListenAddress } from '../../telemetry/http.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Host } from '../host.ts';
import { hostMetrics, type HostMetrics } from './metrics.ts';
import { Reporter } from './reporter.ts';
import { Steward, type StewardOptions, type Submission } from './steward.ts';

export interface DaemonOptions extends Omit<StewardOptions, 'observer'> {
  readonly log: Logger;
  readonly metricsAddress: ListenAddress | undefined;
  /** Aborted when the daemon is to stop, and by the daemon when it fails. */
  readonly stop: AbortController;
}

export interface Daemon {
  readonly steward: Steward;
  readonly reporter: Reporter;
  readonly metrics: HostMetrics;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

/** Runs `work` beside a steward. A change that is under way at the stop is seen through, guard and all. */
export async function withDaemon(
  host: Host,
  options: DaemonOptions,
  work: (daemon: Daemon) => Promise<void>,
): Promise<void> {
  const { log, stop, metricsAddress } = options;
  const metrics = hostMetrics(() => steward.setback !== undefined);
  const reporter = new Reporter(log, metrics);
  const steward: Steward = new Steward(host, { ...options, observer: reporter });
  const running = steward.run(stop.signal);
  let closeTelemetry;
  try {
    await steward.exclusively(() => steward.recover());
    closeTelemetry = metricsAddress && (await serveTelemetry(metricsAddress, metrics.registry));
    await work({ steward, reporter, metrics, log, signal: stop.signal });
    log.info("stopping; the kernel's routing stays in place");
  } finally {
    stop.abort();
    await running;
    closeTelemetry?.();
  }
}

/** A stored state that cannot be restored must not keep new input out. */
export function resume({ steward, reporter }: Daemon): Promise<void> {
  return steward.exclusively(() => steward.resume()).catch((error: unknown) => reporter.failed(error));
}

export async function submitFiles(
  { steward, reporter }: Daemon,
  manifests: Manifests,
  submission?: Submission,
): Promise<void> {
  const result = await steward.exclusively(() => steward.submit(manifests, submission));
  if (result.is === 'held') reporter.held();
}

/** Submits each input as it comes, skipping those that a newer one overtakes, and retrying after an error. */
export async function followInput(
  daemon: Daemon,
  inputs: AsyncIterable<Manifests>,
  submit: (manifests: Manifests) => Promise<void>,
): Promise<void> {
  let latest: Manifests;
  const queue = new WorkQueue<'input'>({
    reconcile: () =>
      submit(latest).catch((error: unknown) => {
        if (!(error instanceof InvalidInput)) throw error;
        daemon.reporter.invalid(error);
      }),
    onError: (_, error) => daemon.reporter.failed(error),
    firstRetryMs: 1000,
  });
  const running = queue.run(daemon.signal);
  for await (latest of inputs) queue.add('input');
  await running;
}
