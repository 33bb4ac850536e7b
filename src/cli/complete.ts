/** What may come next on a command line. The answer has Cobra's format, which kubectl asks of a plugin too. */
import type { Command } from 'commander';

/** The last line, which says what the shell should offer by itself. */
const DIRECTIVES = { files: ':0', nothing: ':4', folders: ':16' } as const;

type Candidate = readonly [word: string, description?: string];

function answer(candidates: readonly Candidate[], typed: string): string[] {
  const lines = candidates.filter(([word]) => word.startsWith(typed)).map((parts) => parts.join('\t').trimEnd());
  return [...lines, DIRECTIVES.nothing];
}

function values(choices: readonly string[] | undefined, placeholder: string, typed: string): string[] {
  if (/\b(folder|dir)\b/.test(placeholder)) return [DIRECTIVES.folders];
  if (/\b(path|file)\b/.test(placeholder)) return [DIRECTIVES.files];
  return answer(choices?.map((choice) => [choice]) ?? [], typed);
}

/** `program` is defined for the words before `typed`. `subcommands` may follow, though only a chosen one is defined. */
export function complete(
  program: Command,
  before: readonly string[],
  typed: string,
  subcommands: readonly string[],
): string[] {
  const help = program.createHelp();
  const rest = before.length === 1 && before[0] === 'help' ? [] : [...before];
  let command = program;
  for (let child; (child = command.commands.find((each) => each.name() === rest[0])); rest.shift()) command = child;
  if (command === program && rest.length > 0) return [DIRECTIVES.nothing];

  const valueOption = (word: string | undefined): Command['options'][number] | undefined =>
    command.options.find(({ long, short, required }) => required && word !== undefined && [long, short].includes(word));
  const [, joinedFlag, value = typed] = /^(--[^=]+)=(.*)$/s.exec(typed) ?? [];
  const option = valueOption(joinedFlag ?? rest.at(-1));
  if (option) return values(option.argChoices, /<.*/.exec(option.flags)?.[0] ?? '', value);

  const flags = help.visibleOptions(command).map(({ long = '', description }): Candidate => [long, description]);
  if (typed.startsWith('-')) return answer(flags, typed);
  const operands = rest.filter((word, index) => !word.startsWith('-') && !valueOption(rest[index - 1]));
  const argument = command.registeredArguments[operands.length];
  if (argument) return values(argument.argChoices, argument.name(), typed);
  const children: Candidate[] =
    command === program
      ? help.visibleCommands(program).map((child) => [child.name(), child.summary() || child.description()])
      : (before.length === 1 ? subcommands : []).map((name) => [name]);
  return answer(command === program ? children : [...children, ...flags], typed);
}
