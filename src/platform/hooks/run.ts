/** One run of one hook: its files in, and its metrics, objects and values out. */
import * as z from 'zod';
import { describeIssues } from '../../api/lenient.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { parseJsonStream, type JsonObject } from '../json.ts';
import { checkEnded } from '../program.ts';
import { patchOperation, type PatchOperation } from '../values/values.ts';
import type { Hook } from './discover.ts';
import { parseOperations, performOperations } from './objects.ts';
import type { Home, Sandbox } from './sandbox.ts';
import { parseMetrics, type HookSeries } from './series.ts';
import type { Cluster } from './watch.ts';

/** A module, or the global part. */
export interface Owner extends Home {
  /** Both have the shape `{global, <camelName>}`. */
  readonly values: () => JsonObject;
  readonly configValues: () => JsonObject;
  /** Throws if the patch is refused. */
  readonly patch: (operations: readonly PatchOperation[]) => void;
}

export interface Surroundings extends Cluster {
  readonly sandbox: Sandbox;
  readonly series: HookSeries;
}

const OUTPUTS = ['VALUES_JSON_PATCH_PATH', 'CONFIG_VALUES_JSON_PATCH_PATH', 'KUBERNETES_PATCH_PATH', 'METRICS_PATH'];
const RESPONSES = ['VALIDATING_RESPONSE_PATH', 'CONVERSION_RESPONSE_PATH'] as const;
const MAX_LOGGED_LINES = 100;

export type Responses = Readonly<Partial<Record<(typeof RESPONSES)[number], string>>>;

function parsePatch(variable: string, text = ''): PatchOperation[] {
  const stream = parseJsonStream(text);
  if (!stream) throw new Error(`$${variable} must hold JSON Patch operations, or lists of them`);
  const { data, error } = z.array(patchOperation).safeParse(stream.flat());
  if (!data) throw new Error(`$${variable}, operation ${describeIssues(error)}`);
  return data;
}

/** Nothing is applied unless all that the hook wrote can be read. */
export async function runHook(
  surroundings: Surroundings,
  owner: Owner,
  { name, file, args }: Hook,
  contexts: readonly JsonObject[],
  signal: AbortSignal,
): Promise<Responses> {
  const { sandbox, series, log } = surroundings;
  const inputs = {
    BINDING_CONTEXT_PATH: contexts,
    VALUES_PATH: owner.values(),
    CONFIG_VALUES_PATH: owner.configValues(),
  };
  const ended = await sandbox.run({ home: owner, file, args, inputs, outputs: [...OUTPUTS, ...RESPONSES] }, signal);
  const { outputs } = ended;
  const printed = `${ended.stdout}\n${ended.stderr}`.split('\n').filter(Boolean).slice(-MAX_LOGGED_LINES);
  for (const line of printed)
    log.info({ module: owner.name, hook: name }, `${owner.name}: ${name}: ${line.slice(0, 2000)}`);

  if (ended.status !== 0) {
    try {
      const statuses = parseOperations(outputs.KUBERNETES_PATCH_PATH ?? '').filter(
        ({ ignoreHookError, subresource }) => ignoreHookError && subresource === 'status',
      );
      await performOperations(surroundings, statuses, signal);
    } finally {
      checkEnded(name, ended);
    }
  }
  try {
    const metrics = parseMetrics(outputs.METRICS_PATH ?? '');
    const operations = parseOperations(outputs.KUBERNETES_PATCH_PATH ?? '');
    const patch = parsePatch('VALUES_JSON_PATCH_PATH', outputs.VALUES_JSON_PATCH_PATH);
    if (parsePatch('CONFIG_VALUES_JSON_PATCH_PATH', outputs.CONFIG_VALUES_JSON_PATCH_PATH).length > 0)
      throw new Error("a hook may not change the user's settings: patch the values instead");
    series.write(owner.name, name, metrics);
    await performOperations(surroundings, operations, signal);
    signal.throwIfAborted();
    owner.patch(patch);
  } catch (error) {
    throw new Error(`${name}: ${messageOf(error)}`, { cause: error });
  }
  return outputs;
}
