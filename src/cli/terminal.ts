/** Talking to a person: colour, questions and progress. All of it is for terminals only. */
import { openSync } from 'node:fs';
import { createInterface } from 'node:readline/promises';
import { ReadStream } from 'node:tty';
import { styleText } from 'node:util';
import { formatDiagnostic, type Diagnostic } from '../manifests/diagnostic.ts';
import { groupDigits } from '../node/describe.ts';

export type Paint = (style: 'green' | 'yellow' | 'red' | 'dim' | 'bold', text: string) => string;

export function paintFor(stream: NodeJS.WriteStream): Paint {
  return stream.isTTY && stream.hasColors() ? (style, text) => styleText(style, text) : (_, text) => text;
}

export function printLines(stream: NodeJS.WriteStream, lines: readonly string[]): void {
  if (lines.length > 0) stream.write(`${lines.join('\n')}\n`);
}

export function printJson(value: object): void {
  process.stdout.write(`${JSON.stringify(value, undefined, 2)}\n`);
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
