/** A batch hook's own judgement of its module's settings. */
import * as z from 'zod';
import { parseJsonStream, type JsonObject } from '../json.ts';
import { checkEnded } from '../program.ts';
import type { Home, Sandbox } from './sandbox.ts';

const TIMEOUT_MS = 5000;
const judgement = z.object({
  valid: z.boolean(),
  message: z.string().nullish(),
  warnings: z.array(z.string()).nullish(),
});

/** Gives the warnings, and throws a refusal. */
export async function checkByHooks(
  sandbox: Sandbox,
  home: Home,
  files: readonly string[],
  settings: JsonObject,
  signal: AbortSignal,
): Promise<string[]> {
  const warnings: string[] = [];
  for (const file of files) {
    const call = { home, file, args: ['hook', 'check'], inputs: { SETTINGS_PATH: settings }, timeoutMs: TIMEOUT_MS };
    const ended = await sandbox.run(call, signal);
    // Such a hook may exit with 1 for valid settings too, so its word counts above its status.
    const said = ended.stderr.split('\n').flatMap((line) => judgement.safeParse(parseJsonStream(line)?.[0]).data ?? []);
    const [word] = said;
    if (!word) checkEnded(`${file} hook check`, ended);
    else if (!word.valid) throw new Error(`${file} refuses the settings: ${word.message ?? 'it gives no reason'}`);
    warnings.push(...(word?.warnings ?? []));
  }
  return warnings;
}
