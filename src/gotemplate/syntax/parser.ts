import type { Func } from '../values.ts';
import type { Token } from './lexer.ts';
import { parsePipeline, type Context } from './pipeline.ts';
import { parseString } from './strings.ts';
import { Tokens } from './tokens.ts';
import type { Branch, Choice, Invocation, Node, Range } from './tree.ts';

export interface File {
  readonly trees: ReadonlyMap<string, readonly Node[]>;
  readonly defined: readonly string[];
  readonly called: ReadonlySet<string>;
}

/** The template that is being read, and what the file has given so far. */
interface Place extends Context {
  readonly inRange: boolean;
  readonly trees: Map<string, readonly Node[]>;
  readonly defined: Set<string>;
  readonly called: Set<string>;
}

export function parseFile(name: string, source: string, functions: ReadonlyMap<string, Func>): File {
  const tokens = new Tokens(name, source);
  const found = { trees: new Map<string, readonly Node[]>(), defined: new Set<string>(), called: new Set<string>() };
  const place = { tokens, functions, variables: ['$'], inRange: false, ...found };
  const nodes: Node[] = [];
  while (tokens.peek().kind !== 'eof') {
    if (!startsAction(tokens, 'define')) {
      nodes.push(parseNode(place));
      continue;
    }
    tokens.next();
    const start = tokens.next();
    const defined = parseName(tokens, 'define');
    tokens.expect('}}', 'define');
    parseDefinition(place, start, defined);
  }
  addTree(place, tokens.peek(), name, nodes);
  return { ...found, defined: [...found.defined] };
}

function startsAction(tokens: Tokens, word: string): boolean {
  return tokens.peek().kind === '{{' && tokens.peek(1).text === word;
}

function parseName(tokens: Tokens, owner: string): string {
  const token = tokens.expect('string', owner);
  return parseString(token.text) ?? tokens.fail(token, `the string ${token.text} is malformed`);
}

function parseDefinition(place: Place, start: Token, name: string): void {
  place.defined.add(name);
  const nodes = parseList({ ...place, variables: ['$'], inRange: false }, start);
  parseEnd(place.tokens, start);
  addTree(place, start, name, nodes);
}

const isBlank = (nodes: readonly Node[]): boolean =>
  nodes.every((node) => node.kind === 'text' && !/\P{White_Space}/u.test(node.text));

/** A blank definition gives way to another of its name. */
function addTree({ tokens, trees }: Place, start: Token, name: string, nodes: readonly Node[]): void {
  if (isBlank(trees.get(name) ?? [])) trees.set(name, nodes);
  else if (!isBlank(nodes)) tokens.fail(start, `template ${JSON.stringify(name)} is defined twice`);
}

/** Stops before the `else` or `end` of the action at `start`. */
function parseList(place: Place, start: Token): Node[] {
  const { tokens } = place;
  return tokens.nested(start, () => {
    const nodes: Node[] = [];
    while (!startsAction(tokens, 'end') && !startsAction(tokens, 'else')) {
      if (tokens.peek().kind === 'eof') tokens.fail(start, `this ${start.text} has no {{end}}`);
      nodes.push(parseNode(place));
    }
    return nodes;
  });
}

function acceptAction(tokens: Tokens, word: string): boolean {
  return startsAction(tokens, word) && tokens.accept('{{') && tokens.accept('word');
}

function parseEnd(tokens: Tokens, start: Token): void {
  if (!acceptAction(tokens, 'end')) {
    tokens.fail(tokens.peek(), `unexpected else: expected the end of the ${start.text} in line ${start.line}`);
  }
  tokens.expect('}}', 'end');
}

function parseNode(place: Place): Node {
  const tokens: Tokens = place.tokens;
  const first = tokens.next();
  if (first.kind === 'text') return { kind: 'text', text: first.text };
  const word = tokens.peek().text;
  switch (word) {
    case 'if':
    case 'with':
      return scoped(place, () => parseChoice(place, word));
    case 'range':
      return scoped(place, () => parseRange(place));
    case 'template':
    case 'block':
      return parseInvocation(place);
    case 'else':
    case 'end':
      return tokens.fail(first, `this ${word} belongs to no if, with, range, define or block`);
    case 'define':
      return tokens.fail(first, 'define is allowed only at the top level');
    case 'break':
    case 'continue':
      // Go added these two late, so a function may have the name.
      if (place.functions.has(word)) break;
      if (!place.inRange) tokens.fail(first, `${word} is allowed only in a range`);
      tokens.next();
      tokens.expect('}}', word);
      return { kind: word };
  }
  return { kind: 'action', pipeline: parsePipeline(place, 'action') };
}

function scoped({ variables }: Place, parse: () => Node): Node {
  const outer = variables.length;
  const node = parse();
  variables.length = outer;
  return node;
}

function parseChoice(place: Place, kind: Choice['kind']): Choice {
  const { tokens } = place;
  const start = tokens.next();
  const branches: Branch[] = [];
  let hasElse;
  do {
    branches.push({ pipeline: parsePipeline(place, kind), body: parseList(place, start) });
    hasElse = acceptAction(tokens, 'else');
  } while (hasElse && tokens.accept('word', kind));
  return { kind, branches, otherwise: parseRest(place, start, hasElse) };
}

function parseRange(place: Place): Range {
  const start = place.tokens.next();
  const pipeline = parsePipeline(place, 'range');
  const body = parseList({ ...place, inRange: true }, start);
  return { kind: 'range', pipeline, body, otherwise: parseRest(place, start, acceptAction(place.tokens, 'else')) };
}

/** The list after a plain `else`, if there is one, and the `end`. */
function parseRest(place: Place, start: Token, hasElse: boolean): Node[] {
  if (hasElse) place.tokens.expect('}}', `the else of ${start.text}`);
  const nodes = hasElse ? parseList(place, start) : [];
  parseEnd(place.tokens, start);
  return nodes;
}

function parseInvocation(place: Place): Invocation {
  const { tokens } = place;
  const start = tokens.next();
  const name = parseName(tokens, start.text);
  const pipeline = start.text === 'template' && tokens.accept('}}') ? undefined : parsePipeline(place, start.text);
  place.called.add(name);
  if (start.text === 'block') parseDefinition(place, start, name);
  return { kind: 'template', name, pipeline, line: start.line };
}
