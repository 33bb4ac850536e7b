/** What every long-running command needs: a log, and a way to be stopped. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { createLogger, LOG_LEVELS, type LogFormat, type Logger, type LogLevel } from '../telemetry/log.ts';

export interface LogFlags {
  readonly logLevel: LogLevel;
  readonly logFormat?: LogFormat;
}

function logLevel(text: string): LogLevel {
  const word = text.trim().toLowerCase().replace('warning', 'warn') || 'info';
  const level = LOG_LEVELS.find((each) => each === word);
  if (!level) throw new InvalidArgumentError(`It must be one of ${LOG_LEVELS.join(', ')}.`);
  return level;
}

export function addLogFlags(command: Command): void {
  command
    .addOption(
      new Option('--log-level <level>', LOG_LEVELS.join(', ')).env('LOG_LEVEL').argParser(logLevel).default('info'),
    )
    .addOption(new Option('--log-format <format>', 'text on a terminal, and otherwise json').choices(['text', 'json']));
}

export function loggerFor({ logLevel: level, logFormat }: LogFlags): Logger {
  const format = logFormat ?? (process.stderr.isTTY ? 'text' : 'json');
  return createLogger({ level, format, write: (line) => process.stderr.write(line) });
}

/** Aborts at SIGTERM, SIGINT or SIGHUP. A second one of the same kind ends the process at once. */
export function stopOnSignals(): AbortController {
  const controller = new AbortController();
  for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.once(name, () => controller.abort());
  return controller;
}
