import type { Command, Operand, Pipeline, Term } from '../syntax/tree.ts';
import { compileCall, compileConstant, type Argument, type Call } from './calls.ts';
import { failing, type Expression } from './execution.ts';
import { compileSelector } from './fields.ts';
import type { Scope } from './scope.ts';

type Given = Omit<Call, 'name'>;

/** An action's pipeline. Its variables are in scope afterwards. */
export function compilePipeline(pipeline: Pipeline, scope: Scope): Expression {
  return scope.fresh(() => compileStoring(pipeline, scope, false));
}

function compileStoring(pipeline: Pipeline, scope: Scope, inParentheses: boolean): Expression {
  const { variables, assigns, line } = pipeline;
  let expression = compileStages(pipeline, scope);
  for (const name of variables) {
    const evaluate = expression;
    const store = assigns ? scope.setter(name, line) : scope.declare(name, inParentheses);
    expression = (run, dot) => {
      const value = evaluate(run, dot);
      store(run, value);
      return value;
    };
  }
  return expression;
}

const isFunctionCall = ({ head, args }: Command): boolean =>
  head.term.kind === 'function' && head.fields.length === 0 && args.length > 0;

/** As in Go, nil comes out of each stage as no value. A function with arguments sees to that itself. */
function compileStages({ commands: [head, ...tail] }: Pipeline, scope: Scope): Expression {
  const first = compileCommand(head, scope, false);
  if (tail.length === 0) return isFunctionCall(head) ? first : (run, dot) => first(run, dot) ?? undefined;
  const stages = tail.map((command) => compileCommand(command, scope, true));
  return (run, dot) => {
    let value = first(run, dot);
    for (const stage of stages) {
      run.piped = value ?? undefined;
      value = stage(run, dot);
    }
    return value ?? undefined;
  };
}

function compileCommand({ head, args }: Command, scope: Scope, piped: boolean): Expression {
  const { term, fields, line } = head;
  const given = (): Given => ({ args: args.map((operand) => compileArgument(operand, scope)), piped, line });
  if (fields.length > 0) return compileChain(compileTerm(term, scope, line), fields, given());
  if (term.kind === 'function') return compileCall(term.func, { name: term.name, ...given() });
  if (args.length > 0 || piped) return failing(line, 'only a function or a method takes arguments');
  return term.kind === 'nil' ? failing(line, 'nil is not a command') : compileTerm(term, scope, line);
}

function compileArgument({ term, fields, line }: Operand, scope: Scope): Argument {
  if (term.kind === 'constant') return term;
  const value = compileTerm(term, scope, line);
  return fields.length === 0 ? value : compileChain(value, fields, { args: [], piped: false, line });
}

function compileTerm(term: Term, scope: Scope, line: number): Expression {
  switch (term.kind) {
    case 'dot':
      return (_, dot) => dot;
    case 'nil':
      return () => undefined;
    case 'constant':
      return compileConstant(term, line);
    case 'variable':
      return scope.getter(term.name, line);
    case 'function':
      return compileCall(term.func, { name: term.name, args: [], piped: false, line });
    case 'group':
      return compileStoring(term.pipeline, scope, true);
  }
}

/** The last field gets the arguments. */
function compileChain(start: Expression, fields: readonly string[], given: Given): Expression {
  const none = { args: [], piped: false, line: given.line };
  const selectors = fields.map((name, index) =>
    compileSelector({ name, ...(index === fields.length - 1 ? given : none) }),
  );
  const [only] = selectors;
  if (only && selectors.length === 1 && !given.piped) return (run, dot) => only(run, dot, start(run, dot));
  return (run, dot) => {
    // `start` may have a pipeline of its own.
    const { piped } = run;
    let value = start(run, dot);
    run.piped = piped;
    for (const select of selectors) value = select(run, dot, value);
    return value;
  };
}
