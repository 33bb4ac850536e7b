/** Finds the line and column of a field. Good input never needs one, so the work is put off until the first is asked for. */
import * as yaml from 'js-yaml';
import type { FieldPath } from '../api/problem.ts';
import type { Diagnostic } from './diagnostic.ts';
import type { Source } from './sources.ts';
import { parseEvents, type Section } from './yaml.ts';

export type Place = Omit<Diagnostic, 'message'>;

/** Where an object is in its source. */
export interface Whereabouts {
  readonly section: Section;
  /** The index among the section's documents. */
  readonly document: number;
  /** Not empty for the item of a List. */
  readonly path: FieldPath;
}

interface Node {
  /** -1 for a value that was left blank. */
  readonly offset: number;
  readonly text?: string;
  readonly isMapping?: boolean;
  /** A mapping's are its keys and values in turn. */
  readonly children?: Node[];
  keys?: Map<string | undefined, number>;
}

/** One node for each document. */
function buildTrees(text: string): Node[] {
  const documents: Node[] = [];
  const open = [documents];
  const anchors = new Map<string, Node>();
  for (const event of parseEvents(text)) {
    if (event.type === yaml.EVENT_ID.DOCUMENT) open.push(documents);
    else if (event.type === yaml.EVENT_ID.POP) open.pop();
    else {
      const anchor = text.slice(event.anchorStart, event.anchorEnd);
      let node: Node;
      if (event.type === yaml.EVENT_ID.ALIAS) node = anchors.get(anchor) ?? { offset: event.anchorStart };
      else if (event.type === yaml.EVENT_ID.SCALAR) {
        const quoted =
          event.style === yaml.SCALAR_STYLE.SINGLE_QUOTED || event.style === yaml.SCALAR_STYLE.DOUBLE_QUOTED;
        node = { offset: event.valueStart - (quoted ? 1 : 0), text: yaml.getScalarValue(text, event) };
      } else node = { offset: event.start, isMapping: event.type === yaml.EVENT_ID.MAPPING, children: [] };
      if (anchor !== '') anchors.set(anchor, node);
      open.at(-1)?.push(node);
      if (event.type !== yaml.EVENT_ID.ALIAS && node.children) open.push(node.children);
    }
  }
  return documents;
}

function childOf(node: Node, step: PropertyKey): { key?: Node; value?: Node } {
  const { children = [] } = node;
  if (!node.isMapping) return { value: typeof step === 'number' ? children[step] : undefined };
  node.keys ??= new Map(children.flatMap((child, index) => (index % 2 === 0 ? [[child.text, index]] : [])));
  const index = node.keys.get(String(step));
  return index === undefined ? {} : { key: children[index], value: children[index + 1] };
}

export class Positions {
  readonly #source: Source;
  readonly #trees = new Map<number, Node[]>();
  #lineStarts: number[] | undefined;

  constructor(source: Source) {
    this.#source = source;
  }

  at(offset: number): Place {
    const starts = (this.#lineStarts ??= [
      0,
      ...Array.from(this.#source.text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length),
    ]);
    let [low, high] = [0, starts.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle - 1;
    }
    return { file: this.#source.name, line: low + 1, column: offset - (starts[low] ?? 0) + 1 };
  }

  /** Where a value or its key is. For a field that is not there, it is the nearest thing around it that is. */
  of({ section, document, path: prefix }: Whereabouts, suffix: FieldPath, part: 'key' | 'value' = 'value'): Place {
    const path = [...prefix, ...suffix];
    const trees = this.#trees.get(section.start) ?? buildTrees(this.#source.text.slice(section.start, section.end));
    this.#trees.set(section.start, trees);
    let node = trees[document] ?? { offset: 0 };
    let offset = node.offset;
    for (const [index, step] of path.entries()) {
      const { key, value } = childOf(node, step);
      if (!value) break;
      const onKey = value.offset < 0 || value.children !== undefined || (part === 'key' && index === path.length - 1);
      offset = Math.max(onKey && key ? key.offset : value.offset, 0) || offset;
      node = value;
    }
    return this.at(section.start + Math.max(offset, 0));
  }
}
