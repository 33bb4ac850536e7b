import type { Command } from 'commander';
import { confirmChange } from '../../node/guard/guard.ts';
import { hasJournal } from '../../node/guard/journal.ts';
import { Host, type HostOptions } from '../../node/host.ts';
import { ownerFolder } from '../../node/state/record.ts';
import { addExamples, addHostFlags, outputOption, type OutputFlags } from '../options.ts';
import { printJson, printLines } from '../terminal.ts';

function requireTrial({ stateDir, ownerId }: HostOptions): void {
  const folder = ownerFolder(stateDir, ownerId);
  if (hasJournal(folder, 'unconfirmed')) return;
  if (hasJournal(folder, 'rolled-back')) throw new Error('too late: the change has been rolled back');
  throw new Error(`no change is on trial for owner ID ${ownerId} in ${stateDir}`);
}

async function confirm(flags: HostOptions & OutputFlags): Promise<void> {
  requireTrial(flags);
  const host = await Host.open(flags, 'write');
  try {
    // Its time may have run out before the lock was ours.
    requireTrial(flags);
    await confirmChange(host);
  } finally {
    host.close();
  }
  if (flags.output === 'json') printJson({ confirmed: true });
  else printLines(process.stdout, ['Confirmed: the change stays.']);
}

export function define(command: Command): void {
  command.description(
    'Keeps the change that --confirm-within put on trial. Run it from a new login, to be sure that you still can.',
  );
  command.addOption(outputOption());
  addHostFlags(command);
  addExamples(command, ['sudo fairlead confirm', 'ssh edge-1 sudo fairlead confirm --owner-id 219']);
  command.action(confirm);
}
