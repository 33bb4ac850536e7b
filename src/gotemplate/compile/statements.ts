import { messageOf } from '../error.ts';
import { printed } from '../format/print.ts';
import type { Choice, Invocation, Node, Pipeline } from '../syntax/tree.ts';
import { isTrue, type Result } from '../values.ts';
import type { Execution, Slot } from './execution.ts';
import { compilePipeline } from './pipelines.ts';
import { compileRange, type Statement } from './range.ts';
import { Scope } from './scope.ts';

export type Body = (run: Execution, dot: Result) => void;

interface Place {
  /** The file's templates. It is complete before anything runs. */
  readonly bodies: ReadonlyMap<string, Body>;
  readonly scope: Scope;
  /** How many lists are around it. */
  readonly nesting: number;
}

/** A statement with the text before it. A chain is quicker than an array until V8 has optimized the loop. */
interface Step {
  readonly text: string;
  readonly statement: Statement;
  readonly next: Step | undefined;
}

export function compileBody(nodes: readonly Node[], bodies: Place['bodies']): Body {
  const scope = new Scope();
  const list = compileList(nodes, { bodies, scope, nesting: 0 });
  return (run, dot) => {
    const callers = run.variables;
    run.variables = new Array<Slot>(scope.slots);
    run.variables[0] = dot;
    list(run, dot);
    run.variables = callers;
  };
}

function compileList(nodes: readonly Node[], outer: Place): Statement {
  const place = { ...outer, nesting: outer.nesting + 1 };
  const steps: Omit<Step, 'next'>[] = [];
  let text = '';
  place.scope.inner(() => {
    for (const node of nodes) {
      if (node.kind === 'text') text += node.text;
      else {
        steps.push({ text, statement: compileNode(node, place) });
        text = '';
      }
    }
  });
  const first = steps.reduceRight<Step | undefined>(
    (next, { text, statement }) => ({ text, statement, next }),
    undefined,
  );
  return (run, dot) => {
    for (let step = first; step !== undefined; step = step.next) {
      run.pending += step.text;
      const jump = step.statement(run, dot);
      if (jump !== undefined) return jump;
    }
    run.pending += text;
    return undefined;
  };
}

function compileNode(node: Exclude<Node, { kind: 'text' }>, place: Place): Statement {
  const { scope } = place;
  switch (node.kind) {
    case 'action':
      return compileAction(node.pipeline, scope);
    case 'if':
    case 'with':
      return scope.inner(() => compileChoice(node, place));
    case 'range':
      return scope.inner(() =>
        compileRange(node.pipeline, scope, () => ({
          body: compileList(node.body, place),
          otherwise: compileList(node.otherwise, place),
        })),
      );
    case 'template':
      return compileInvocation(node, place);
    case 'break':
    case 'continue':
      return () => node.kind;
  }
}

function compileAction(pipeline: Pipeline, scope: Scope): Statement {
  const { line } = pipeline;
  const evaluate = compilePipeline(pipeline, scope);
  if (pipeline.variables.length > 0) {
    return (run, dot) => {
      evaluate(run, dot);
      return undefined;
    };
  }
  return (run, dot) => {
    const value = evaluate(run, dot);
    run.write(typeof value === 'string' ? value : textOf(run, value, line), line);
    return undefined;
  };
}

function textOf(run: Execution, value: Result, line: number): string {
  try {
    return printed(value);
  } catch (error) {
    return run.fail(line, messageOf(error), error);
  }
}

function compileChoice(node: Choice, place: Place): Statement {
  const movesDot = node.kind === 'with';
  const branches = node.branches.map(({ pipeline, body }) => ({
    test: compilePipeline(pipeline, place.scope),
    body: compileList(body, place),
  }));
  const otherwise = node.otherwise.length > 0 ? compileList(node.otherwise, place) : undefined;
  const [only] = branches;
  if (only && branches.length === 1) {
    const { test, body } = only;
    return (run, dot) => {
      const value = test(run, dot);
      return isTrue(value) ? body(run, movesDot ? value : dot) : otherwise?.(run, dot);
    };
  }
  return (run, dot) => {
    for (const { test, body } of branches) {
      const value = test(run, dot);
      if (isTrue(value)) return body(run, movesDot ? value : dot);
    }
    return otherwise?.(run, dot);
  };
}

function compileInvocation({ name, pipeline, line }: Invocation, { bodies, scope, nesting }: Place): Statement {
  const evaluate = pipeline && compilePipeline(pipeline, scope);
  return (run, dot) => {
    const body = bodies.get(name) ?? run.fail(line, `no template is named ${JSON.stringify(name)}`);
    run.step(line);
    run.descend(nesting, line);
    body(run, evaluate?.(run, dot));
    run.descend(-nesting, line);
    return undefined;
  };
}
