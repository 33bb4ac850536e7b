import { Option, type Command } from 'commander';
import { rollBackLast } from '../../node/guard/guard.ts';
import { Host, type HostOptions } from '../../node/host.ts';
import { askDaemonToRollBack } from '../../node/keeper/control.ts';
import { ownerFolder } from '../../node/state/record.ts';
import { EXIT } from '../exit.ts';
import { addExamples, addHostFlags, addOutputFlags, type OutputFlags } from '../options.ts';
import { printOutcome } from '../outcome.ts';
import { printJson, printLines } from '../terminal.ts';

async function rollback(flags: HostOptions & OutputFlags): Promise<void> {
  // The rollback may well cut off the session that asks for it.
  process.on('SIGHUP', () => undefined);
  const answer = await askDaemonToRollBack(ownerFolder(flags.stateDir, flags.ownerId));
  if (answer) {
    if (!answer.inForce) process.exitCode = EXIT.failed;
    if (flags.output === 'json') return printJson(answer.result);
    const rest = answer.inForce
      ? 'It keeps this state until its input changes.'
      : 'Its log lists what could not be restored.';
    return printLines(process.stdout, [`The running Fairlead rolled back: ${answer.summary || 'no changes'}. ${rest}`]);
  }
  const host = await Host.open(flags, 'write');
  try {
    printOutcome((await rollBackLast(host)).outcome, flags);
  } finally {
    host.close();
  }
}

export function define(command: Command): void {
  command.description(
    'Restores what was in the kernel before the last change, whether or not that is on trial. ' +
      'If run or agent holds the owner ID, it does the work.',
  );
  addOutputFlags(command);
  addHostFlags(command);
  // It never asks, but a script may pass the flag that apply and cleanup take.
  command.addOption(new Option('-y, --yes').hideHelp());
  addExamples(command, ['sudo fairlead rollback', "sudo fairlead rollback --owner-id 217   # the agent's last change"]);
  command.action(rollback);
}
