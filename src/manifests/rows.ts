/**
 * A full routing table is a list of a million flat rows, on which a general YAML parser spends more time than the
 * kernel does. This lifts long runs of such rows out of a text, and leaves a marker for the parser to put them back at.
 */

export const ROWS_TAG = '!fairlead-rows';

export type Row = Record<string, string>;

const MIN_RUN = 64;

// Only text that means the same in every YAML context: addresses, numbers and names.
const KEY = String.raw`(?!null\b)[a-z][\w-]*`;
const VALUE = String.raw`(?:(?!null\b)\w(?:[\w./:-]*[\w.])?|"[\w./:-]*"|'[\w./:-]*')`;
const END = String.raw`(?: +#[ -~]*| *)\r?\n`;
const PAIR = `${KEY}: ${VALUE}`;

/** Matches one row whose dash has the given indentation, provided that the next line does not continue it. */
function rowPattern(indent: number): RegExp {
  const margin = ` {${indent}}`;
  const block = `${PAIR}${END}(?:${margin}  ${PAIR}${END}){0,15}`;
  const flow = String.raw`\{ ?${PAIR}(?:, ${PAIR}){0,15} ?\}${END}`;
  return new RegExp(`${margin}- (?:${block}|${flow})(?= {0,${indent}}[^\\s#]|$)`, 'iy');
}

const [SPACE, QUOTE, HASH, APOSTROPHE, COMMA, BRACE, CLOSING_BRACE] = [0x20, 0x22, 0x23, 0x27, 0x2c, 0x7b, 0x7d];

/** Takes apart a row that the pattern has matched. Gives nothing if it repeats a key. `keys` are the row before's. */
function readRow(text: string, start: number, end: number, keys: string[]): Row | undefined {
  const row: Row = {};
  for (let at = start, field = 0; at < end;) {
    const code = text.charCodeAt(at);
    if (code === HASH) at = text.indexOf('\n', at);
    else if (code <= SPACE || code === COMMA || code === BRACE || code === CLOSING_BRACE) at++;
    else {
      const colon = text.indexOf(':', at);
      let key = keys[field];
      if (key?.length !== colon - at || !text.startsWith(key, at)) key = keys[field] = text.slice(at, colon);
      if (Object.hasOwn(row, key)) return undefined;
      at = colon + 2;
      for (let next; (next = text.charCodeAt(at)) > SPACE && next !== COMMA && next !== CLOSING_BRACE;) at++;
      const first = text.charCodeAt(colon + 2);
      row[key] = first === QUOTE || first === APOSTROPHE ? text.slice(colon + 3, at - 1) : text.slice(colon + 2, at);
      field++;
    }
  }
  return row;
}

/** The text with each run replaced by the item `- !fairlead-rows N`, and the runs. */
export function liftRows(text: string, minRun = MIN_RUN): { rest: string; runs: Row[][] } {
  const runs: Row[][] = [];
  const patterns = new Map<number, RegExp>();
  const dashes = /(?<=^|\n) {0,40}(?=- )/g;
  let [rest, copied] = ['', 0];
  for (let dash; (dash = dashes.exec(text));) {
    const { index: start, 0: margin } = dash;
    const pattern = patterns.get(margin.length) ?? rowPattern(margin.length);
    patterns.set(margin.length, pattern);
    const [rows, keys]: [Row[], string[]] = [[], []];
    let end = (pattern.lastIndex = start);
    for (let row; pattern.test(text) && (row = readRow(text, end + margin.length + 2, pattern.lastIndex, keys));) {
      rows.push(row);
      end = pattern.lastIndex;
    }
    if (rows.length >= minRun) {
      rest += `${text.slice(copied, start)}${margin}- ${ROWS_TAG} ${runs.push(rows) - 1}\n`;
      copied = end;
    }
    dashes.lastIndex = Math.max(end, start + 1);
  }
  return { rest: rest + text.slice(copied), runs };
}
