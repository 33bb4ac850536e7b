/** Finds the value of a setting among the flags and the variables. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import { InvalidUsage } from '../usage.ts';

export interface Setting<T = unknown> {
  /** As `--help` shows it. A value in square brackets may be left out, and is then `true`. */
  readonly flag?: string;
  readonly variable?: string;
  /** Absent for a flag that only the docs list. */
  readonly help?: string;
  /** Whether a repeated flag adds to a comma-separated list. Otherwise the last one counts. */
  readonly list?: boolean;
  /** Its errors never quote the text, which may be a secret. */
  readonly parse: (text: string) => T;
}

function optionOf(flag: string, description?: string): Option {
  const option = new Option(flag, description);
  // Commander reads a leading "no-" as the negation of another flag.
  option.negate = false;
  return option;
}

/** Commander only collects the text, since its own errors would quote it. */
export function addFlags(command: Command, settings: readonly Setting[]): void {
  for (const { flag, variable, help, list } of settings) {
    if (flag === undefined) continue;
    const option = optionOf(flag, variable ? `${help} (env: ${variable})` : help).hideHelp(help === undefined);
    if (list) option.argParser((text, earlier?: string) => (earlier === undefined ? text : `${earlier},${text}`));
    command.addOption(option);
  }
}

/** What the operator has set. Every value has been checked. */
export class Given {
  readonly #found = new Map<Setting, { readonly source: string; readonly text: string }>();

  /** A flag beats its variable, and an empty variable is none. Throws every bad value at once. */
  constructor(settings: readonly Setting[], flags: Readonly<Record<string, unknown>>, variables: NodeJS.ProcessEnv) {
    for (const setting of settings) {
      const option = setting.flag === undefined ? undefined : optionOf(setting.flag);
      const flag = option && flags[option.attributeName()];
      const { variable = '' } = setting;
      const text = variables[variable] ?? '';
      if (typeof flag === 'string' || flag === true) {
        this.#found.set(setting, { source: `--${option?.name()}`, text: String(flag) });
      } else if (text.trim() !== '') this.#found.set(setting, { source: variable, text });
    }
    const problems = [...this.#found].flatMap(([{ parse }, { source, text }]) => {
      try {
        parse(text);
        return [];
      } catch (error) {
        if (!(error instanceof InvalidArgumentError)) throw error;
        return [{ file: `error: ${source} is invalid`, message: error.message.replace(/^It /, 'it ') }];
      }
    });
    if (problems.length > 0) throw new InvalidUsage(problems);
  }

  get<T>(setting: Setting<T>): T | undefined {
    const found = this.#found.get(setting);
    return found && setting.parse(found.text);
  }

  has(setting: Setting): boolean {
    return this.#found.has(setting);
  }

  isFlag(setting: Setting): boolean {
    return this.has(setting) && this.nameOf(setting).startsWith('--');
  }

  /** The name under which it was given, or else the one to suggest. */
  nameOf(setting: Setting): string {
    return this.#found.get(setting)?.source ?? setting.flag?.split(' ')[0] ?? setting.variable ?? '';
  }

  /** For a value that is good alone, but not with the others. */
  refuse(setting: Setting, message: string): never {
    throw new InvalidUsage([{ file: `error: ${this.nameOf(setting)} is invalid`, message }]);
  }
}
