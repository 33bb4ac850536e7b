import { AND, INDEX, OR } from '../builtins/index.ts';
import { messageOf } from '../error.ts';
import { asArgument, paramAt, wrongCount, wrongType } from '../func.ts';
import type { Constant } from '../syntax/tree.ts';
import { GoMap, isTrue, typeOf, type Func, type Param, type Result, type Struct, type Value } from '../values.ts';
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

/** An argument in its place in a call. */
interface Binding {
  readonly call: Call;
  readonly index: number;
  readonly param: Param;
  /** Undefined for a constant that fits. */
  readonly evaluate: Expression | undefined;
  readonly constant: Value;
}

type Caller = (run: Execution, dot: Result, self?: Struct) => Result;

export function compileConstant({ text, value }: Constant, line: number): Expression {
  return value === undefined ? failing(line, `${text} overflows int`) : () => value;
}

function bind(call: Call, argument: Argument, param: Param, index: number): Binding {
  if (typeof argument === 'function') return { call, index, param, evaluate: argument, constant: null };
  const value = param === 'int' ? (argument.int ?? argument.value) : argument.value;
  const fits = value !== undefined && asArgument(value, param) !== undefined;
  return {
    call,
    index,
    param,
    evaluate: fits ? undefined : compileConstant(argument, call.line),
    constant: value ?? null,
  };
}

function checked(run: Execution, { call, index, param }: Binding, value: Result): Value {
  const fitting = asArgument(value, param);
  if (fitting === undefined) run.fail(call.line, `calling ${call.name}: ${wrongType(value, param, index)}`);
  return fitting;
}

function valueOf(run: Execution, dot: Result, binding: Binding): Value {
  return binding.evaluate === undefined ? binding.constant : checked(run, binding, binding.evaluate(run, dot));
}

const failed = (run: Execution, { name, line }: Call, error: unknown): never =>
  run.fail(line, `calling ${name}: ${messageOf(error)}`, error);

/** The caller's `self` is for a method. */
export function compileCall(func: Func, call: Call, isMethod = false): Caller {
  const problem = wrongCount(func, call.args.length + Number(call.piped));
  if (problem) return failing(call.line, `calling ${call.name}: ${problem}`);
  const args = call.args.map((argument, index) => bind(call, argument, paramAt(func, index), index));
  if (func === AND || func === OR) return compileShortCircuit(args, call.piped, func === OR);
  const [first, second, third] = args;
  if (first && args.length <= 3 && !call.piped && !isMethod) {
    const isLookup = func === INDEX && typeof second?.constant === 'string' && !third;
    return isLookup ? compileLookup(call, first, second.constant) : compileShortCall(func, call, first, second, third);
  }
  const last = bind(call, () => undefined, paramAt(func, args.length), args.length);
  return (run, dot, self) => {
    const { piped } = run;
    const values: Value[] = self ? [self] : [];
    for (const argument of args) values.push(valueOf(run, dot, argument));
    if (call.piped) values.push(checked(run, last, piped));
    try {
      const result = func.call(...values);
      // Without arguments it may be inside a chain of fields, where nil stays nil.
      return result === null && args.length > 0 ? undefined : result;
    } catch (error) {
      return failed(run, call, error);
    }
  };
}

/** Most calls are of this kind, and need no array. */
function compileShortCall(func: Func, call: Call, first: Binding, second?: Binding, third?: Binding): Expression {
  return (run, dot) => {
    const a = valueOf(run, dot, first);
    const b = second === undefined ? null : valueOf(run, dot, second);
    const c = third === undefined ? null : valueOf(run, dot, third);
    try {
      return (
        (second === undefined ? func.call(a) : third === undefined ? func.call(a, b) : func.call(a, b, c)) ?? undefined
      );
    } catch (error) {
      return failed(run, call, error);
    }
  };
}

/** `index X "key"`, the most common call of all. */
function compileLookup(call: Call, first: Binding, key: string): Expression {
  return (run, dot) => {
    const item = valueOf(run, dot, first);
    if (item instanceof GoMap) return item.get(key) ?? undefined;
    return run.fail(call.line, `calling ${call.name}: cannot index ${typeOf(item)} with a string`);
  };
}

function compileShortCircuit(args: readonly Binding[], isPiped: boolean, stopsAt: boolean): Expression {
  return (run, dot) => {
    const { piped } = run;
    let value: Result;
    for (const argument of args) {
      value = valueOf(run, dot, argument);
      if (isTrue(value) === stopsAt) return value ?? undefined;
    }
    return isPiped ? piped : (value ?? undefined);
  };
}
