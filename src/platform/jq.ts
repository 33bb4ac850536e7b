/** Runs filters through the real jq, many inputs to a process. */
import * as z from 'zod';
import { outputOf } from './program.ts';

/** No output is null, and several are a list. */
export type JqResult = { readonly value: unknown } | { readonly error: string };

const answer = z.union([z.array(z.unknown()), z.object({ error: z.unknown() })]);

const TIMEOUT_MS = 60_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

function resultOf(line: string): JqResult {
  const said = answer.parse(JSON.parse(line));
  if (Array.isArray(said)) return { value: said.length > 1 ? said : (said[0] ?? null) };
  // jq quotes the value at fault in brackets, and that may be a secret.
  const text = typeof said.error === 'string' ? said.error : 'the filter raised an error';
  return {
    error: text
      .replace(/ \((?:["{[]|while parsing).*/s, '')
      .replace(/"(?:[^"\\]|\\.)*"(?= (?:cannot|is not))/g, '…')
      .slice(0, 500),
  };
}

/** A result for each input. It rejects if the filter does not compile, with no inputs too. */
export async function runJq(
  filter: string,
  inputs: readonly unknown[],
  signal: AbortSignal,
  timeoutMs = TIMEOUT_MS,
): Promise<JqResult[]> {
  const output = await outputOf(
    {
      title: 'jq',
      command: ['jq', '--compact-output', `try [(\n${filter}\n)] catch {error: .}`],
      env: { PATH: process.env.PATH },
      input: inputs.map((input) => JSON.stringify(input)).join('\n'),
      timeoutMs,
      maxOutputBytes: MAX_OUTPUT_BYTES,
    },
    signal,
  );
  const lines = output.split('\n').slice(0, -1);
  if (lines.length !== inputs.length) throw new Error('a jq filter may not halt, nor read further inputs');
  return lines.map(resultOf);
}

export async function applyJq(
  filter: string,
  input: unknown,
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<unknown> {
  const [result = { value: null }] = await runJq(filter, [input], signal, timeoutMs);
  if ('error' in result) throw new Error(`jq: ${result.error}`);
  return result.value;
}
