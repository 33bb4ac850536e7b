/** From text to plain values. Every scalar stays text, for the schemas to interpret; a null reads as absent. */
import * as yaml from 'js-yaml';
import { ALIAS_ALLOWANCE, MAX_NESTING } from './limits.ts';
import { liftRows, ROWS_TAG } from './rows.ts';

/** A stretch of a file that holds at most one `---`. */
export interface Section {
  readonly start: number;
  readonly end: number;
}

/** The offset counts from the start of the section. */
export class YamlError extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

const TOO_DEEP = `is nested deeper than the limit of ${MAX_NESTING} levels`;

const SCHEMA = yaml.FAILSAFE_SCHEMA.withTags(
  yaml.nullCoreTag,
  yaml.mergeTag,
  {
    ...yaml.mapTag,
    addPair: (mapping: Record<string, unknown>, key: unknown, value: unknown) =>
      yaml.mapTag.addPair(mapping, key, value ?? undefined),
  },
  ['int', 'float', 'bool', 'timestamp', 'binary'].map((name) =>
    yaml.defineScalarTag(`tag:yaml.org,2002:${name}`, { resolve: (text) => text, identify: () => false }),
  ),
);

/** Sections are parsed one by one, so that a syntax error in one hides nothing in the next. */
export function splitSections(text: string): Section[] {
  const starts = [0];
  let afterDirective = false;
  // A directive such as `%YAML 1.1` belongs to the `---` that follows it.
  for (const { index, 0: marker } of text.matchAll(/^(?:---(?=\s|$)|%(?:YAML|TAG) )/gm)) {
    const startsLine = /[\n\r]/.test(text.charAt(index - 1));
    if (startsLine && !afterDirective) starts.push(index);
    afterDirective = marker !== '---';
  }
  return starts.map((start, index) => ({ start, end: starts[index + 1] ?? text.length }));
}

export function parseEvents(text: string): yaml.Event[] {
  // The parser counts a scalar, and the key that it first takes it for, as levels too. The exact check comes later.
  return yaml.parseEvents(text, { maxDepth: MAX_NESTING + 5 });
}

/** Measures what the aliases would expand to, without expanding them. */
function checkLimits(text: string, events: readonly yaml.Event[]): void {
  interface Extent {
    size: number;
    depth: number;
  }
  const maxSize = Math.max(ALIAS_ALLOWANCE.bytes, ALIAS_ALLOWANCE.factor * text.length);
  const anchors = new Map<string, Extent>();
  const open: { anchor: string | undefined; sizeBefore: number; deepest: number }[] = [];
  let size = 0;
  const reach = (depth: number, offset: number): void => {
    if (depth > MAX_NESTING) throw new YamlError(offset, `the document ${TOO_DEEP}`);
    const parent = open[open.length - 1];
    if (parent && depth > parent.deepest) parent.deepest = depth;
  };
  for (const event of events) {
    if (event.type === yaml.EVENT_ID.DOCUMENT) continue;
    if (event.type === yaml.EVENT_ID.POP) {
      const closed = open.pop();
      if (!closed) continue;
      reach(closed.deepest, 0);
      if (closed.anchor !== undefined)
        anchors.set(closed.anchor, { size: size - closed.sizeBefore, depth: closed.deepest - open.length });
      continue;
    }
    const anchor = event.anchorStart < 0 ? undefined : text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === yaml.EVENT_ID.SCALAR) {
      const length = event.valueEnd - event.valueStart + 1;
      size += length;
      if (anchor !== undefined) anchors.set(anchor, { size: length, depth: 0 });
    } else if (event.type === yaml.EVENT_ID.ALIAS) {
      const extent = anchors.get(anchor ?? '') ?? { size: 0, depth: 0 };
      size += extent.size;
      if (size > maxSize) {
        throw new YamlError(
          event.anchorStart - 1,
          `aliases expand the document past the limit of ${ALIAS_ALLOWANCE.factor} times its size`,
        );
      }
      reach(open.length + extent.depth, event.anchorStart - 1);
    } else {
      // Until it ends, an alias to it would be an alias to itself.
      if (anchor !== undefined) anchors.set(anchor, { size: Infinity, depth: 0 });
      open.push({ anchor, sizeBefore: size++, deepest: 0 });
      reach(open.length, event.start);
    }
  }
}

/** What pasting from a web page or a chat leaves behind, which the parser only stumbles over some lines later. */
const PASTED = [
  [/^```/m, 'this is a Markdown fence: remove the line'],
  [/\u00a0(?<=(?:^[ -]*|:).)/m, 'this is a no-break space: type a plain one'],
  [/\/\/(?<=^[ \t]*\/\/)/m, 'a comment starts with #, not //'],
] as const;

/** The parser quotes tags and aliases, and a password that starts with `!` or `*` looks like one. */
function withoutText(reason: string): string {
  if (/alias "/.test(reason)) return 'this alias has no anchor: if it is text that starts with *, put it in quotes';
  if (/!<|tag name|tag handle/.test(reason))
    return 'this tag cannot be used: if it is text that starts with !, put it in quotes';
  return reason;
}

function construct(text: string, events: yaml.Event[], schema: yaml.Schema, json = false): unknown[] {
  checkLimits(text, events);
  return yaml.constructFromEvents(events, { source: text, schema, json, maxAliases: -1, maxTotalMergeKeys: -1 });
}

/**
 * Gives nothing unless the short cut is sure to be right: a run that was inside a string is never asked for, aliases
 * are measured on the whole text, and so are the positions of errors.
 */
export function parseWithRowsLifted(text: string, minRun?: number): unknown[] | undefined {
  const { rest, runs } = liftRows(text, minRun);
  if (runs.length === 0 || text.includes(ROWS_TAG)) return undefined;
  const unplaced = new Set<unknown>(runs);
  const schema = SCHEMA.withTags(
    yaml.defineScalarTag(ROWS_TAG, { resolve: (index) => runs[Number(index)], identify: () => false }),
    {
      ...yaml.seqTag,
      addItem(list: unknown[], item: unknown) {
        if (Array.isArray(item) && unplaced.delete(item)) for (const row of item) list.push(row);
        else list.push(item);
      },
    },
  );
  try {
    const events = parseEvents(rest);
    const documents = events.some(({ type }) => type === yaml.EVENT_ID.ALIAS)
      ? undefined
      : construct(rest, events, schema);
    return unplaced.size === 0 ? documents : undefined;
  } catch {
    return undefined;
  }
}

export function parseWhole(text: string): unknown[] {
  return construct(text, parseEvents(text), SCHEMA);
}

/** The section's documents, empty ones included as null. With a schema, its scalars have that schema's types. */
export function parseSection(text: string, schema?: yaml.Schema, repeatedKeys?: 'last wins'): unknown[] {
  try {
    return schema
      ? construct(text, parseEvents(text), schema, !!repeatedKeys)
      : (parseWithRowsLifted(text) ?? parseWhole(text));
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    for (const [pattern, cause] of PASTED) {
      const offset = text.search(pattern);
      if (offset >= 0) throw new YamlError(offset, `not valid YAML: ${cause}`);
    }
    const message = error.reason.includes('maxDepth')
      ? `the document ${TOO_DEEP}`
      : `not valid YAML: ${withoutText(error.reason)}`;
    throw new YamlError(error.mark?.position ?? 0, message);
  }
}
