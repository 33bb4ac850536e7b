import type { Pipeline } from '../syntax/tree.ts';
import { Byte, GoMap, integerOf, isSlice, typeOf, type Result, type Value } from '../values.ts';
import type { Execution } from './execution.ts';
import { compilePipeline } from './pipelines.ts';
import type { Scope } from './scope.ts';

/** How a statement ended, if it was early. */
export type Jump = 'break' | 'continue' | undefined;
export type Statement = (run: Execution, dot: Result) => Jump;

/** `compileLists` is called once the variables are in scope. */
export function compileRange(
  pipeline: Pipeline,
  scope: Scope,
  compileLists: () => { body: Statement; otherwise: Statement },
): Statement {
  const { variables, line } = pipeline;
  const evaluate = compilePipeline(pipeline, scope);
  const [setElement, setKey] = variables.map((name) => scope.setter(name, line)).reverse();
  const { body, otherwise } = compileLists();

  /** Whether to go on. */
  function round(run: Execution, key: Value, element: Value): boolean {
    run.step(line);
    setKey?.(run, key);
    setElement?.(run, element);
    return body(run, element) !== 'break';
  }

  /** Whether there was anything in it. */
  function iterate(run: Execution, value: Result): boolean {
    if (isSlice(value)) {
      for (let index = 0; index < value.length; index++) if (!round(run, index, value[index] ?? null)) break;
      return value.length > 0;
    }
    if (value instanceof GoMap) {
      for (const key of value.sortedKeys()) if (!round(run, key, value.get(key))) break;
      return value.entries.size > 0;
    }
    if (value === undefined) return false;
    const count = integerOf(value) ?? run.fail(line, `range cannot iterate over ${typeOf(value)}`);
    if (setKey) run.fail(line, 'a range over an integer has only one variable');
    for (let index = 0; index < count; index++) {
      if (!round(run, index, value instanceof Byte ? new Byte(index) : index)) break;
    }
    return count > 0;
  }

  return (run, dot) => {
    if (iterate(run, evaluate(run, dot))) return undefined;
    // As in Go, a break in the else ends this range and not the one around it.
    return otherwise(run, dot) === 'continue' ? 'continue' : undefined;
  };
}
