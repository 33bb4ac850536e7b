import { MAX_ARGUMENTS } from '../limits.ts';
import type { Func } from '../values.ts';
import type { Token } from './lexer.ts';
import { parseNumber } from './numbers.ts';
import { parseCharacter, parseString } from './strings.ts';
import type { Tokens } from './tokens.ts';
import type { Command, Operand, Pipeline, Term } from './tree.ts';

export interface Context {
  readonly tokens: Tokens;
  readonly functions: ReadonlyMap<string, Func>;
  /** Those in scope. A declaration adds to them. */
  readonly variables: string[];
}

const KEYWORDS = new Set(['block', 'break', 'continue', 'define', 'else', 'end', 'if', 'range', 'template', 'with']);

const isLiteral = ({ kind }: Term): boolean => kind === 'constant' || kind === 'nil' || kind === 'dot';

/** V8 keeps one copy of each property name. A Map finds such a string much sooner than a slice of the source. */
const interned = (text: string): string => Object.keys({ [text]: true })[0] ?? text;

/** Reads up to and including `end`. `owner` is the action that it belongs to. */
export function parsePipeline(context: Context, owner: string, end: '}}' | ')' = '}}'): Pipeline {
  const tokens: Tokens = context.tokens;
  const start = tokens.peek();
  const { variables, assigns } = parseDeclaration(tokens, owner);
  context.variables.push(...variables);
  if (tokens.peek().kind === end) tokens.fail(start, `missing value for ${owner}`);

  const commands: [Command, ...Command[]] = [parseCommand(context)];
  while (tokens.accept('|') && tokens.peek().kind !== end) {
    const command = parseCommand(context);
    const { head } = command;
    if (isLiteral(head.term) && head.fields.length === 0) tokens.fail(head, 'only a function or a method can follow |');
    commands.push(command);
  }
  tokens.expect(end, owner);
  return { variables, assigns, commands, line: start.line };
}

function parseDeclaration(tokens: Tokens, owner: string): Pick<Pipeline, 'variables' | 'assigns'> {
  const variables: string[] = [];
  while (tokens.peek().kind === 'variable' && [':=', '=', ','].includes(tokens.peek(1).kind)) {
    variables.push(tokens.next().text);
    const mark = tokens.next();
    if (mark.kind !== ',') return { variables, assigns: mark.kind === '=' };
    if (owner !== 'range' || variables.length > 1) tokens.fail(mark, `too many variables in ${owner}`);
    if (tokens.peek().kind !== 'variable') tokens.fail(mark, 'a second variable must follow the comma');
  }
  return { variables, assigns: false };
}

function parseCommand(context: Context): Command {
  const tokens: Tokens = context.tokens;
  const head = parseOperand(context);
  const args: Operand[] = [];
  for (let token = tokens.peek(); !['|', ')', '}}'].includes(token.kind); token = tokens.peek()) {
    if (!token.spaced) tokens.fail(token, `unexpected ${token.text} right after an operand`);
    if (args.push(parseOperand(context)) > MAX_ARGUMENTS) tokens.fail(token, `more than ${MAX_ARGUMENTS} arguments`);
  }
  return { head, args };
}

function parseOperand(context: Context): Operand {
  const tokens: Tokens = context.tokens;
  const first = tokens.next();
  const term = parseTerm(context, first);
  const fields = first.kind === 'field' ? [first.text.slice(1)] : [];
  while (tokens.peek().kind === 'field' && !tokens.peek().spaced) {
    if (isLiteral(term) && fields.length === 0) tokens.fail(first, `a field cannot follow ${first.text}`);
    fields.push(tokens.next().text.slice(1));
  }
  return { term, fields, line: first.line };
}

function parseTerm(context: Context, token: Token): Term {
  const tokens: Tokens = context.tokens;
  const { kind, text } = token;
  const malformed = (): never => tokens.fail(token, `the ${kind} ${text} is malformed or out of range`);
  switch (kind) {
    case '.':
    case 'field':
      return { kind: 'dot' };
    case 'variable':
      if (!context.variables.includes(text)) tokens.fail(token, `undefined variable ${text}`);
      return { kind: 'variable', name: text };
    case 'string':
      return { kind: 'constant', text, value: interned(parseString(text) ?? malformed()) };
    case 'number':
      return parseNumber(text) ?? malformed();
    case 'character': {
      const int = parseCharacter(text) ?? malformed();
      return { kind: 'constant', text, value: int, int };
    }
    case '(':
      return { kind: 'group', pipeline: tokens.nested(token, () => parsePipeline(context, 'parentheses', ')')) };
    case 'word':
      return parseWord(context, token);
    default:
      return tokens.fail(token, `unexpected ${text}: expected a value`);
  }
}

function parseWord({ tokens, functions }: Context, token: Token): Term {
  const { text } = token;
  if (text === 'nil') return { kind: 'nil' };
  if (text === 'true' || text === 'false') return { kind: 'constant', text, value: text === 'true' };
  const func = functions.get(text);
  if (func) return { kind: 'function', name: text, func };
  return tokens.fail(
    token,
    KEYWORDS.has(text) ? `unexpected ${text}: expected a value` : `function "${text}" not defined`,
  );
}
