/** Logs go to standard error: JSON lines for a collector, plain lines for a person at a terminal. */
import { pino, type Logger } from 'pino';

export type { Logger };

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];
export type LogFormat = 'json' | 'text';

export interface LogOptions {
  readonly level: LogLevel;
  readonly format: LogFormat;
  readonly write: (line: string) => void;
}

/** The text format shows the message alone, so a message must be whole without the fields beside it. */
export function createLogger({ level, format, write }: LogOptions): Logger {
  const writeText = (line: string): void => {
    const entry = JSON.parse(line) as { time: string; level: string; msg: string };
    const label = entry.level === 'info' ? '' : `${entry.level}: `;
    write(`${new Date(entry.time).toTimeString().slice(0, 8)} ${label}${entry.msg}\n`);
  };
  return pino(
    {
      level,
      base: null,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
    },
    { write: format === 'json' ? write : writeText },
  );
}
