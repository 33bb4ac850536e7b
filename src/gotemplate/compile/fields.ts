import { GoMap, NilPointer, Struct, typeOf, type Func, type Result, type Shape } from '../values.ts';
import { compileCall, type Call } from './calls.ts';
import type { Execution } from './execution.ts';

export type Selector = (run: Execution, dot: Result, receiver: Result) => Result;

/** `.Name`: a struct's field or method, or a map's key. No JavaScript property is reached by it. */
export function compileSelector(call: Call): Selector {
  const { name, line } = call;
  const hasArguments = call.args.length > 0 || call.piped;
  const methods = new Map<Func, ReturnType<typeof compileCall>>();

  function callMethod(run: Execution, dot: Result, receiver: Struct): Result {
    const method = receiver.shape.methods.get(name);
    if (!method) return run.fail(line, `${receiver.typeName} has no ${hasArguments ? '' : 'field or '}method ${name}`);
    const compiled = methods.get(method) ?? compileCall(method, call, true);
    methods.set(method, compiled);
    return compiled(run, dot, receiver);
  }

  // One place in a template nearly always sees one type.
  let shape: Shape | undefined;
  let position = -1;

  return (run, dot, receiver) => {
    if (receiver instanceof Struct) {
      if (receiver.shape !== shape) {
        shape = receiver.shape;
        position = hasArguments ? -1 : shape.fields.indexOf(name);
      }
      return position < 0 ? callMethod(run, dot, receiver) : receiver.values[position];
    }
    if (receiver instanceof GoMap) {
      return hasArguments
        ? run.fail(line, `${name} is a map's key, and takes no arguments`)
        : receiver.entries.get(name);
    }
    if (receiver === undefined) return undefined;
    const isNil = receiver === null || receiver instanceof NilPointer;
    return run.fail(
      line,
      isNil ? `nil has no field ${name}: test it with if or with` : `${typeOf(receiver)} has no field ${name}`,
    );
  };
}
