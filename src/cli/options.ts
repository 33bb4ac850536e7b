/** The flags that several commands share. */
import path from 'node:path';
import { Option, type Command } from 'commander';
import { shellQuote } from '../node/describe.ts';
import type { HostOptions } from '../node/host.ts';
import { OWNER_IDS } from '../node/ownership.ts';
import type { TargetOptions } from '../node/target.ts';
import { labelEdit, listOf, notEmpty, ownerId } from './arguments.ts';

const DEFAULT_STATE_DIR = '/var/lib/fairlead';

export interface InputFlags {
  readonly filename: readonly string[];
  readonly nodeName?: string;
  readonly nodeLabel?: readonly (readonly [string, string | undefined])[];
  readonly allowMainTableSync?: boolean;
}

export interface ChangeFlags {
  readonly adopt?: boolean;
  readonly prune: boolean;
}

export interface OutputFlags {
  readonly output: 'text' | 'json';
  readonly full?: boolean;
}

export function addInputFlags(command: Command, files: 'required' | 'optional' = 'required'): void {
  command
    .addOption(
      new Option('-f, --filename <path>', 'a file, a folder or - for standard input; repeat it for more')
        .argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), notEmpty(text)])
        .makeOptionMandatory(files === 'required'),
    )
    .option(
      '--node-name <name>',
      "this node's name for selectors (default: the last one applied, or the host name)",
      notEmpty,
    )
    .option(
      '--node-label <key=value>',
      'a label of this node; once applied, it stays until key- removes it',
      listOf(labelEdit),
    )
    .option('--allow-main-table-sync', 'let table-hard-sync name the main, local or default table');
}

export function addChangeFlags(command: Command): void {
  command
    .option('--adopt', 'take over equal routes, rules and VLANs that no daemon owns')
    .option('--no-prune', 'keep the entries that have left the files');
}

export function stateDirOption(): Option {
  return new Option('--state-dir <folder>', 'where all state and working files go')
    .env('FAIRLEAD_STATE_DIR')
    .argParser((text) => path.resolve(text || DEFAULT_STATE_DIR))
    .default(DEFAULT_STATE_DIR);
}

/** Gives the command the flags of `HostOptions`. */
export function addHostFlags(command: Command, defaultOwner: HostOptions['ownerId'] = OWNER_IDS.files): void {
  command
    .addOption(stateDirOption())
    .option('--owner-id <number>', 'the protocol number that marks our routes and rules', ownerId, defaultOwner);
}

/** The flags that another command needs to find the same owner. */
export function ownerArguments({ stateDir, ownerId: id }: HostOptions): string[] {
  const folder = /^[\w./-]+$/.test(stateDir) ? stateDir : shellQuote(stateDir);
  return [
    ...(stateDir === DEFAULT_STATE_DIR ? [] : [`--state-dir ${folder}`]),
    ...(id === OWNER_IDS.files ? [] : [`--owner-id ${id}`]),
  ];
}

export function outputOption(): Option {
  return new Option('-o, --output <format>', 'the format of the result').choices(['text', 'json']).default('text');
}

export function addOutputFlags(command: Command): void {
  command.addOption(outputOption()).option('--full', 'list every change, where there are many');
}

export function addExamples(command: Command, examples: readonly string[]): void {
  command.addHelpText('after', `\nExamples:\n${examples.map((example) => `  ${example}`).join('\n')}`);
}

export function targetOptions(flags: InputFlags & ChangeFlags): TargetOptions {
  const { nodeName, nodeLabel, adopt = false, prune, allowMainTableSync = false } = flags;
  return { nodeName, nodeLabel: new Map(nodeLabel), adopt, prune, allowMainTableSync };
}
