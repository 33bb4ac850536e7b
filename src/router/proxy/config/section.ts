/** What every part of the configuration is made from. */
import type { Environment } from '../../../haproxy/environment.ts';
import type { Materials } from '../../model.ts';
import type { RouterSettings } from '../../settings.ts';

export interface ConfigInput {
  readonly settings: RouterSettings;
  readonly environment: Environment;
  readonly materials: Materials;
  /** To listen on. */
  readonly addresses: readonly string[];
  /** Whether the HTTPS port is opened. */
  readonly https: boolean;
  readonly socketFile: string;
}

export function section(heading: string, lines: readonly string[]): string {
  return `${[heading, ...lines].join('\n  ')}\n`;
}

export function connectionLimit({ settings: { maxConnections }, environment }: ConfigInput): number {
  // A connection takes two files. The rest is for listeners, threads and health checks.
  const fitting = Math.floor((environment.fileLimit - 100) * 0.45);
  // Some container runtimes allow a billion files, and HAProxy sets memory aside for each.
  return Math.max(2, Math.min(maxConnections === 'auto' ? 500_000 : maxConnections, fitting));
}
