import type { Result } from '../values.ts';
import { UNSET, type Execution, type Expression } from './execution.ts';

export type Setter = (run: Execution, value: Result) => void;

interface Variable {
  readonly name: string;
  readonly slot: number;
  /** Declared in parentheses, which `and` or `or` may skip. */
  readonly uncertain: boolean;
}

/** Gives each declaration in a template a slot, so that no name is looked up while it runs. */
export class Scope {
  /** `$` has the first. */
  slots = 1;
  readonly #visible: Variable[] = [{ name: '$', slot: 0, uncertain: false }];

  /** What `compile` declares is visible only to itself. */
  inner<T>(compile: () => T): T {
    const outer = this.#visible.length;
    const result = compile();
    this.#visible.length = outer;
    return result;
  }

  /** Empties the slots of the declarations in the expression before each run, if some of them may be skipped. */
  fresh(compile: () => Expression): Expression {
    const outer = this.#visible.length;
    const expression = compile();
    const uncertain = this.#visible.slice(outer).filter((variable) => variable.uncertain);
    if (uncertain.length === 0) return expression;
    return (run, dot) => {
      for (const { slot } of uncertain) run.variables[slot] = UNSET;
      return expression(run, dot);
    };
  }

  declare(name: string, uncertain: boolean): Setter {
    this.#visible.push({ name, slot: this.slots, uncertain });
    return slotSetter(this.slots++);
  }

  getter(name: string, line: number): Expression {
    const slot = this.#resolve(name, line);
    if (typeof slot === 'number') return (run) => run.variables[slot] as Result;
    return (run) => run.variables[slot(run)] as Result;
  }

  setter(name: string, line: number): Setter {
    const slot = this.#resolve(name, line);
    if (typeof slot === 'number') return slotSetter(slot);
    return (run, value) => {
      run.variables[slot(run)] = value;
    };
  }

  /** The slot of a variable that is set, or else a way to find it. */
  #resolve(name: string, line: number): number | ((run: Execution) => number) {
    const innermost = this.#visible.findLast((variable) => variable.name === name);
    if (innermost && !innermost.uncertain) return innermost.slot;
    const candidates = this.#visible.filter((variable) => variable.name === name);
    return (run) =>
      candidates.findLast(({ slot }) => run.variables[slot] !== UNSET)?.slot ??
      run.fail(line, `undefined variable ${name}`);
  }
}

function slotSetter(slot: number): Setter {
  return (run, value) => {
    run.variables[slot] = value;
  };
}
