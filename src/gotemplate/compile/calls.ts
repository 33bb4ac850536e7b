import { AND, OR } from '../builtins/index.ts';
import { messageOf } from '../error.ts';
import { asArgument, paramAt, wrongCount, wrongType } from '../func.ts';
import type { Constant } from '../syntax/tree.ts';
import { isTrue, type Func, type Param, type Result, type Struct, type Value } from '../values.ts';
import { failing, type Execution, type Expression } from './execution.ts';

/** A constant takes its type from the parameter, so it is kept as it was written. */
export type Argument = Expression | Constant;

export interface Call {
  readonly name: string;
  readonly args: readonly Argument[];
  /** Whether `|` hands it one more argument. */
  readonly piped: boolean;
  readonly line: number;
}

type Checked = (run: Execution, dot: Result) => Value;

export function compileConstant({ text, value }: Constant, line: number): Expression {
  return value === undefined ? failing(line, `${text} overflows int`) : () => value;
}

function check(run: Execution, { name, line }: Call, value: Result, param: Param, index: number): Value {
  const fitting = asArgument(value, param);
  return fitting === undefined ? run.fail(line, `calling ${name}: ${wrongType(value, param, index)}`) : fitting;
}

function compileArgument(call: Call, argument: Argument, param: Param, index: number): Checked {
  if (typeof argument !== 'function') {
    const value = param === 'int' ? (argument.int ?? argument.value) : argument.value;
    if (value === undefined) return failing(call.line, `${argument.text} overflows int`);
    return asArgument(value, param) === undefined ? (run) => check(run, call, value, param, index) : () => value;
  }
  if (param === 'any') return (run, dot) => argument(run, dot) ?? null;
  return (run, dot) => check(run, call, argument(run, dot), param, index);
}

const failed = (run: Execution, { name, line }: Call, error: unknown): never =>
  run.fail(line, `calling ${name}: ${messageOf(error)}`, error);

/** `self` is for a method. */
export function compileCall(func: Func, call: Call): (run: Execution, dot: Result, self?: Struct) => Result {
  const problem = wrongCount(func, call.args.length + Number(call.piped));
  if (problem) return failing(call.line, `calling ${call.name}: ${problem}`);
  const args = call.args.map((argument, index) => compileArgument(call, argument, paramAt(func, index), index));
  if (func === AND || func === OR) return compileShortCircuit(args, call.piped, func === OR);
  const last = paramAt(func, args.length);
  return (run, dot, self) => {
    const { piped } = run;
    const values: Value[] = self ? [self] : [];
    for (const argument of args) values.push(argument(run, dot));
    if (call.piped) values.push(check(run, call, piped, last, args.length));
    try {
      return func.call(...values);
    } catch (error) {
      return failed(run, call, error);
    }
  };
}

function compileShortCircuit(args: readonly Checked[], isPiped: boolean, stopsAt: boolean): Expression {
  return (run, dot) => {
    const { piped } = run;
    let value: Result;
    for (const argument of args) {
      value = argument(run, dot);
      if (isTrue(value) === stopsAt) return value;
    }
    return isPiped ? piped : value;
  };
}
