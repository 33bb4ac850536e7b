/** Shows a status as it changes. */
import { stripVTControlCharacters } from 'node:util';
import type { Look, Status } from '../trace/status/model.ts';
import type { OutputFlags } from './options.ts';
import { statusLines } from './status-text.ts';
import { paintFor, printable, printLines } from './terminal.ts';

/** Columns shift as others grow, which is no change. */
export function newLines(before: readonly string[], now: readonly string[]): string[] {
  const squeezed = (line: string): string => line.replace(/ +/g, ' ');
  const shown = new Set(before.map(squeezed));
  return now.filter((line) => !shown.has(squeezed(line)));
}

/** The cursor cannot go back above the screen, so only the last frame may be taller. Gives the rows that it took. */
function redraw(stream: NodeJS.WriteStream, rowsDrawn: number, lines: readonly string[], final: boolean): number {
  const [columns, height] = [stream.columns || Infinity, stream.rows || Infinity];
  const fitting = [];
  let rows = 0;
  for (const line of lines) {
    const takes = Math.ceil(stripVTControlCharacters(printable(line, true)).length / columns) || 1;
    if (!final && rows + takes >= height) break;
    rows += takes;
    fitting.push(line);
  }
  if (rowsDrawn > 0) stream.write(`\r\x1b[${rowsDrawn}A\x1b[J`);
  printLines(stream, fitting);
  return rows;
}

/** Gives the last status. */
export async function follow(looks: AsyncIterable<Look>, { output, full }: OutputFlags): Promise<Status | undefined> {
  const { stdout } = process;
  const redraws = output === 'text' && stdout.isTTY && process.env.TERM !== 'dumb';
  let [shown, rows]: [string[], number] = [[], 0];
  // Once a reader such as `head` has gone, there is nobody to watch for.
  const closed = new AbortController();
  stdout.once('error', () => closed.abort());
  for await (const { status, final } of looks) {
    const lines = output === 'json' ? [JSON.stringify(status)] : statusLines(status, paintFor(stdout), full);
    if (!redraws) printLines(stdout, newLines(shown, lines));
    else if (final || lines.join() !== shown.join()) rows = redraw(stdout, rows, lines, final);
    shown = lines;
    if (final || closed.signal.aborted) return status;
  }
  return undefined;
}
