/** What every long-running command needs: a log, metrics, probes, and a way to be stopped. */
import { Option, type Command } from 'commander';
import type { DaemonOptions } from '../node/keeper/daemon.ts';
import type { ListenAddress } from '../telemetry/http.ts';
import { createLogger, LOG_LEVELS, type LogFormat, type Logger, type LogLevel } from '../telemetry/log.ts';
import { listenAddress, wordOf } from './arguments.ts';
import { addProbeFlag, type ProbeFlags } from './guard-options.ts';

export type DaemonFlags = TelemetryFlags & ProbeFlags;

export interface LogFlags {
  readonly logLevel: LogLevel;
  readonly logFormat?: LogFormat;
}

export interface TelemetryFlags extends LogFlags {
  readonly metricsAddress?: ListenAddress;
}

/** Other programs' words for the levels. */
function logLevel(text: string): LogLevel {
  return wordOf(LOG_LEVELS)(
    text
      .replace(/warning/i, 'warn')
      .replace(/trace/i, 'debug')
      .replace(/fatal|panic|critical/i, 'error'),
  );
}

export function addDaemonFlags(command: Command): void {
  addProbeFlag(command);
  addTelemetryFlags(command);
}

export function addTelemetryFlags(command: Command): void {
  command.addOption(
    new Option('--metrics-address <host:port>', 'serve /metrics and /health here')
      .env('METRICS_ADDRESS_PORT')
      .argParser(listenAddress),
  );
  addLogFlags(command);
}

export function addLogFlags(command: Command): void {
  command
    .addOption(
      new Option('--log-level <level>', LOG_LEVELS.join(', ')).env('LOG_LEVEL').argParser(logLevel).default('info'),
    )
    .addOption(new Option('--log-format <format>', 'text on a terminal, and otherwise json').choices(['text', 'json']));
}

/** From here on SIGTERM, SIGINT and SIGHUP ask for a stop. A second one of the same kind ends the process at once. */
export function stopOnSignals(stop: AbortController): void {
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(name, () => stop.abort());
}

export function loggerFor({ logLevel: level, logFormat }: LogFlags): Logger {
  const format = logFormat ?? (process.stderr.isTTY ? 'text' : 'json');
  return createLogger({ level, format, write: (line) => process.stderr.write(line) });
}

export function daemonOptions(flags: DaemonFlags): Pick<DaemonOptions, 'log' | 'stop' | 'probes' | 'metricsAddress'> {
  return {
    log: loggerFor(flags),
    stop: new AbortController(),
    probes: flags.probe ?? [],
    metricsAddress: flags.metricsAddress,
  };
}
