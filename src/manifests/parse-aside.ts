/** Parses a large source on a thread of its own, so that a daemon keeps answering, and gives the memory back after. */
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { parseSource, type ParsedSource } from './parse.ts';
import type { Source } from './sources.ts';

/** Below this, parsing is quicker than starting a thread. */
const MIN_LENGTH = 512 * 1024;

export async function parseAside(source: Source): Promise<ParsedSource> {
  if (source.text.length < MIN_LENGTH) return parseSource(source);
  // The build puts this file's chunk in chunks/, and the thread's program one folder up.
  const worker = new Worker(new URL('../parse-thread.js', import.meta.url), {
    workerData: source,
    resourceLimits: { maxYoungGenerationSizeMb: 192 },
  });
  const [json] = (await once(worker, 'message')) as [string];
  return { ...(JSON.parse(json) as Omit<ParsedSource, 'source'>), source };
}
