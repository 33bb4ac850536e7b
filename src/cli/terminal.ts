/** Talking to a person: colour, questions and progress. All of it is for terminals only. */
import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { ReadStream } from 'node:tty';
import { styleText } from 'node:util';
import { formatDiagnostic, type Diagnostic } from '../manifests/diagnostic.ts';
import { groupDigits } from '../node/describe.ts';

export type Paint = (style: 'green' | 'yellow' | 'red' | 'dim' | 'bold', text: string) => string;

/** Control characters, line separators, and the marks that turn the direction of text. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;
/** The sequences that `Paint` makes. */
// eslint-disable-next-line no-control-regex -- they start with the escape character
const PAINTED = /(\x1b\[(?:3[1-39]|[12]|22)m)/;
const SHORT_ESCAPES: Readonly<Record<string, string>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function hasColours(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && stream.hasColors();
}

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return hasColours(stream) ? (style, text) => styleText(style, text) : (_, text) => text;
}

function escapeOf(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** One line with its control characters spelt out. With `coloured`, `Paint`'s colours stay, and end with the line. */
export function printable(line: string, coloured = false): string {
  if (!coloured || !line.includes('\x1b')) return line.replace(UNSAFE, escapeOf);
  const parts = line.split(PAINTED);
  const safe = parts.map((part, index) => (index % 2 === 1 ? part : part.replace(UNSAFE, escapeOf))).join('');
  const leftOn = (on: readonly number[], off: number): boolean =>
    on.some((code) => parts.lastIndexOf(`\x1b[${code}m`) > parts.lastIndexOf(`\x1b[${off}m`));
  return leftOn([31, 32, 33], 39) || leftOn([1, 2], 22) ? `${safe}\x1b[0m` : safe;
}

/** Users' text cannot move the cursor, talk to the terminal or forge a line. */
export function printLines(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  const coloured = hasColours(stream);
  if (lines.length > 0) stream.write(`${lines.map((line) => printable(line, coloured)).join('\n')}\n`);
}

export function printJson(value: object): void {
  // JSON escapes only the first 32 control characters by itself.
  const text = JSON.stringify(value, undefined, 2).replace(UNSAFE, (found) =>
    found === '\n' ? found : escapeOf(found),
  );
  process.stdout.write(`${text}\n`);
}

export function printWarnings(warnings: readonly Diagnostic[]): void {
  printLines(
    process.stderr,
    warnings.map((warning) => formatDiagnostic(warning, 'warning: ')),
  );
}

/** Where the answer to a question would come from. When the manifests came through standard input, it is not that. */
export function keyboard(stdinIsInput: boolean): ReadStream | undefined {
  if (!process.stderr.isTTY) return undefined;
  if (!stdinIsInput) return process.stdin.isTTY ? process.stdin : undefined;
  try {
    return new ReadStream(openSync('/dev/tty', 'r'));
  } catch {
    return undefined; // The process has no controlling terminal.
  }
}

/** Anything but yes is no, the end of the input too. It closes the input. */
export async function confirm(input: ReadStream, question: string): Promise<boolean> {
  process.stderr.write(`${question} [y/N] `);
  const lines = createInterface({ input });
  const answer = await lines[Symbol.asyncIterator]().next();
  lines.close();
  input.destroy();
  return answer.done !== true && /^y(es)?$/i.test(answer.value.trim());
}

export interface Progress {
  readonly show: (label: string, done: number, total: number) => void;
  readonly clear: () => void;
}

const [BAR_WIDTH, FIRST_DRAW_MS, REDRAW_MS] = [24, 300, 100];

/** A bar on standard error, which appears only once the work has turned out to be long. */
export function startProgress(): Progress {
  let nextDraw = performance.now() + FIRST_DRAW_MS;
  let drawn = false;
  return {
    show(label, done, total) {
      if (!process.stderr.isTTY || performance.now() < nextDraw) return;
      nextDraw = performance.now() + REDRAW_MS;
      drawn = true;
      const bar = '█'.repeat(Math.round((BAR_WIDTH * done) / total)).padEnd(BAR_WIDTH, '░');
      process.stderr.write(
        `\r\x1b[K${label} ${bar} ${Math.floor((100 * done) / total)}% ${groupDigits(done)}/${groupDigits(total)}`,
      );
    },
    clear() {
      if (drawn) process.stderr.write('\r\x1b[K');
      drawn = false;
    },
  };
}
