/** What `crds` and its subcommands share. */
import type { Command } from 'commander';
import type { CustomKind } from '../api/crds/definition.ts';
import { CUSTOM_KINDS, PARTS, type Part } from '../api/crds/kinds.ts';
import { listOf, wordOf } from './arguments.ts';

export interface PartFlags {
  readonly only?: readonly Part[];
}

export function addPartFlag(command: Command): void {
  command.option(
    '--only <list>',
    `the parts whose kinds are meant (default: ${PARTS.join(',')})`,
    listOf(wordOf(PARTS)),
  );
}

export function chosenKinds({ only = PARTS }: PartFlags, command: Command): CustomKind[] {
  if (only.length === 0) command.error(`error: --only needs one of ${PARTS.join(', ')}`);
  return PARTS.filter((part) => only.includes(part)).flatMap((part) => CUSTOM_KINDS[part]);
}
