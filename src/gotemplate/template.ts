import { BUILTINS } from './builtins/index.ts';
import { Execution } from './compile/execution.ts';
import { compileBody, type Body } from './compile/statements.ts';
import { TemplateError } from './error.ts';
import { parseFile } from './syntax/parser.ts';
import type { Func, Value } from './values.ts';

export interface Template {
  /** The names that `define` and `block` give, in order. */
  readonly defined: readonly string[];
  /** The names that `template` and `block` call. */
  readonly called: ReadonlySet<string>;
  /** The text outside every `define` has the name that `parse` was given. Throws a TemplateError. */
  execute(name: string, data: Value): string;
}

/** `functions` come before the built-in ones. Throws a TemplateError. */
export function parse(name: string, text: string, functions: Readonly<Record<string, Func>>): Template {
  const known = new Map([...BUILTINS, ...Object.entries(functions)]);
  const { trees, defined, called } = parseFile(name, text, known);
  const bodies = new Map<string, Body>();
  for (const [each, tree] of trees) bodies.set(each, compileBody(tree, bodies));

  function execute(wanted: string, data: Value): string {
    const body = bodies.get(wanted);
    if (!body) throw new TemplateError(name, 1, `no template is named ${JSON.stringify(wanted)}`);
    const execution = new Execution(name);
    body(execution, data ?? undefined);
    return execution.output();
  }

  return { defined, called, execute };
}
