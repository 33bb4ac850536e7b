/** Not for people: `--confirm-within` starts this in the background. */
import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { watchTrial } from '../../node/guard/trial.ts';
import type { HostOptions } from '../../node/host.ts';
import { duration } from '../arguments.ts';
import { addHostFlags } from '../options.ts';
import { printRollback } from '../outcome.ts';

async function watch(withinMs: number, flags: HostOptions): Promise<void> {
  const stop = new AbortController();
  process.on('SIGHUP', () => undefined);
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stop.abort());
  const changeMade = (): Promise<unknown> => {
    process.stdout.write('standing by\n');
    return text(process.stdin).catch(() => undefined);
  };
  const rollback = await watchTrial({ ...flags, withinMs, changeMade, signal: stop.signal });
  if (rollback) printRollback(rollback, 'the change');
}

export function define(command: Command): void {
  addHostFlags(command);
  command.argument('<time>', 'how long to wait for a confirmation', duration).action(watch);
}
