import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { Option, type Command } from 'commander';
import { U32_MAX } from '../../api/fields.ts';
import { connect } from '../../kube/client.ts';
import { lead } from '../../kube/leader.ts';
import { TABLE_ID_RANGE } from '../../node/resolve/tables.ts';
import { runIngressOperator, untilInstalled } from '../../operators/ingress/controller.ts';
import { runRoutingController } from '../../operators/routing/controller.ts';
import { serveTelemetry } from '../../telemetry/http.ts';
import { Gauge, Registry } from '../../telemetry/metrics.ts';
import { duration, listOf, wholeNumber, wordOf } from '../arguments.ts';
import { addTelemetryFlags, loggerFor, stopOnSignals, type TelemetryFlags } from '../daemon.ts';
import { addIngressFlags, ingressSettings, type IngressFlags } from '../ingress-options.ts';
import { addExamples } from '../options.ts';
import { addPlatformFlags, platformSettings, type PlatformFlags } from '../platform-options.ts';

const BY_DEFAULT = ['routing', 'ingress'] as const;
const CONTROLLERS = [...BY_DEFAULT, 'platform'] as const;
const WAVE_TIMEOUT_MS = 30_000;

interface Flags extends TelemetryFlags, IngressFlags, PlatformFlags {
  readonly controllers?: readonly (typeof CONTROLLERS)[number][];
  readonly tableIdMin: number;
  readonly tableIdMax: number;
  readonly waveTimeout: number;
}

async function controller(flags: Flags, command: Command): Promise<void> {
  const tableIds = { min: flags.tableIdMin, max: flags.tableIdMax };
  if (tableIds.min > tableIds.max) command.error('error: --table-id-min is above --table-id-max');
  const log = loggerFor(flags);
  const client = await connect(process.env);
  const stop = new AbortController();
  stopOnSignals(stop);
  const registry = new Registry();
  const leading = new Gauge({
    name: 'fairlead_controller_leading',
    help: '1 while this process leads.',
    labelNames: ['controller'],
    registers: [registry],
  });
  const work = {
    routing: (signal: AbortSignal) =>
      runRoutingController(client, log, { tableIds, waveTimeoutMs: flags.waveTimeout }, signal),
    ingress: (signal: AbortSignal) => runIngressOperator(client, log, ingressSettings(flags), signal),
  };
  const closeTelemetry = flags.metricsAddress && (await serveTelemetry(flags.metricsAddress, registry));
  const identity = `${hostname()}_${randomUUID()}`;
  const campaigns = [...new Set(flags.controllers ?? BY_DEFAULT)].map(async (name) => {
    const gauge = leading.labels(name);
    gauge.set(0);
    if (name === 'platform') {
      const { runPlatform } = await import('../../platform/controller.ts');
      const onLeading = (leads: boolean): void => gauge.set(Number(leads));
      return runPlatform(client, { ...platformSettings(flags), log: log.child({}), onLeading }, stop.signal);
    }
    const whileLeading = (signal: AbortSignal): Promise<void> => {
      gauge.set(1);
      return work[name](signal).finally(() => gauge.set(0));
    };
    if (name === 'ingress') await untilInstalled(client, log, flags.controllers ? 'warn' : 'info', stop.signal);
    return lead(
      client,
      { name: `fairlead-${name}`, namespace: client.namespace, identity, log },
      whileLeading,
      stop.signal,
    );
  });
  await Promise.all(campaigns).finally(async () => {
    stop.abort();
    // The others still need the client, to give up their Leases.
    await Promise.allSettled(campaigns);
    closeTelemetry?.();
    client.close();
  });
}

export function define(command: Command): void {
  const tableId = (flag: string, variable: string, description: string, byDefault: number): Option =>
    new Option(flag, description).env(variable).argParser(wholeNumber(256, U32_MAX)).default(byDefault);
  command
    .description(
      "Runs the cluster's controllers, each under a Lease of its own. KUBECONFIG or the pod's service account finds the cluster.",
    )
    .option(
      '--controllers <list>',
      `of ${CONTROLLERS.join(', ')} (default: ${BY_DEFAULT.join()})`,
      listOf(wordOf(CONTROLLERS)),
    )
    .addOption(
      tableId('--table-id-min <id>', 'ROUTING_TABLE_ID_MIN', 'the lowest table ID to allocate', TABLE_ID_RANGE.min),
    )
    .addOption(
      tableId('--table-id-max <id>', 'ROUTING_TABLE_ID_MAX', 'the highest table ID to allocate', TABLE_ID_RANGE.max),
    )
    .addOption(
      new Option('--wave-timeout <time>', "how long a wave waits for a node's answer before the rollout halts")
        .env('WAVE_TIMEOUT')
        .argParser(duration)
        .default(WAVE_TIMEOUT_MS, `${WAVE_TIMEOUT_MS / 1000}s`),
    );
  addIngressFlags(command);
  addTelemetryFlags(command);
  addPlatformFlags(command);
  addExamples(command, [
    'fairlead controller',
    'KUBECONFIG=~/.kube/edge fairlead controller --controllers routing --wave-timeout 1m',
    'fairlead controller --controllers ingress --image registry.example.com/fairlead:1.0 --ingress-domain apps.example.com',
    'fairlead controller --controllers platform --modules-dir ./modules --state-dir ./state',
  ]);
  command.action(controller);
}
