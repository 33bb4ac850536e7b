/** The guard's flags. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Probe } from '../node/guard/probe.ts';
import { duration, hostAndPort, listOf } from './arguments.ts';

export interface ProbeFlags {
  readonly probe?: readonly Probe[];
}

export interface TrialFlags {
  readonly confirmWithin?: number;
}

export function addProbeFlag(command: Command): void {
  const description = 'undo a change after which a TCP connection to this no longer opens; repeat it for more';
  const probes = listOf(hostAndPort);
  command.addOption(
    new Option('--probe <host:port>', description)
      .env('PROBES')
      .argParser((text, earlier?: Probe[]) => probes(text.replace(/\s+/g, ','), earlier)),
  );
}

export function addTrialFlag(command: Command): void {
  command.option(
    '--confirm-within <time>',
    'undo the change unless fairlead confirm is run within this time',
    (text) => {
      if (duration(text) === 0) throw new InvalidArgumentError('It must be longer than no time at all.');
      return duration(text);
    },
  );
}
