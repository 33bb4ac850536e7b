/** From what a hook says of itself to its checked config. Pure. */
import { Cron } from 'croner';
import * as z from 'zod';
import { parseDuration } from '../../api/duration.ts';
import { GLOBAL_STAGES, hookConfig, MODULE_STAGES, type HookConfig } from '../../api/hook-config.ts';
import { isMapping } from '../../manifests/check.ts';
import type { Diagnostic } from '../../manifests/diagnostic.ts';
import type { Source } from '../../manifests/sources.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { invalid, parseChecked } from '../documents.ts';
import { objectAt, parseJsonStream, valueAt, type JsonObject } from '../json.ts';
import { MAIN_QUEUE } from '../queues.ts';
import { listAt } from '../values/openapi.ts';

export interface BatchConfig {
  /** By their index for `hook run`. */
  readonly hooks: readonly { readonly name: string; readonly config: HookConfig }[];
  readonly readiness?: HookConfig;
  readonly hasSettingsCheck: boolean;
}

const READINESS_SCHEDULE = [{ name: 'moduleReadinessSchedule', crontab: '*/15 * * * * *' }];

/** Gives the next time after a time, both in milliseconds. Throws if the text is no crontab. */
export function parseCrontab(crontab: string): (after: number) => number | undefined {
  const every = parseDuration(/^@every\s+(.*)/.exec(crontab.trim())?.[1] ?? '');
  if (every) return (after) => after + Math.max(every, 1000);
  const [, timezone, written = ''] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(crontab.trim()) ?? [];
  // Go's cron reads `5/10` as `5-max/10`, `?` as `*`, and a step that is longer than its field as the first value.
  const fields = written.replaceAll('?', '*').split(/\s+/);
  const [firsts, spans] = [
    [0, 0, 0, 1, 1, 0],
    [60, 60, 24, 31, 12, 7],
  ].map((each) => each.slice(-fields.length));
  const clamped = fields.map((field, n) =>
    Number(/^\*\/(\d+)$/.exec(field)?.[1]) >= (spans?.[n] ?? Infinity) ? firsts?.[n] : field,
  );
  const cron = new Cron(clamped.join(' '), { ...(timezone ? { timezone } : { utcOffset: 0 }), sloppyRanges: true });
  cron.nextRun();
  return (after) => cron.nextRun(new Date(after))?.getTime();
}

function schemaFor(isGlobal: boolean): z.ZodType<HookConfig> {
  return hookConfig.check(({ value: config, issues }) => {
    const refuse = (message: string, ...path: (string | number)[]): void =>
      void issues.push({ code: 'custom', input: config, message, path });
    for (const stage of isGlobal ? MODULE_STAGES : GLOBAL_STAGES)
      if (config[stage] !== undefined) refuse(`is only for ${isGlobal ? "a module's" : 'global'} hooks`, stage);
    for (const [index, { crontab }] of config.schedule.entries()) {
      try {
        parseCrontab(crontab);
      } catch (error) {
        refuse(`must have 5 fields, or 6 with seconds first: ${messageOf(error)}`, 'schedule', index, 'crontab');
      }
    }
    const kinds = ['schedule', 'kubernetes', 'kubernetesValidating', 'kubernetesMutating'] as const;
    for (const kind of [...kinds, 'kubernetesCustomResourceConversion'] as const) {
      for (const [index, { includeSnapshotsFrom = [] }] of config[kind].entries()) {
        for (const name of includeSnapshotsFrom) {
          const count = config.kubernetes.filter((binding) => binding.name === name).length;
          const fault = `names ${name}, and ${count || 'no'} kubernetes bindings have that name`;
          if (count !== 1) refuse(fault, kind, index, 'includeSnapshotsFrom');
        }
      }
    }
  });
}

/** Throws InvalidInput. */
export function parseHookConfig(source: Source, isGlobal: boolean, warnings?: Diagnostic[]): HookConfig {
  return parseChecked(source, schemaFor(isGlobal), warnings);
}

/** A batch entry in the words of any other hook. */
function plainEntry(entry: JsonObject): JsonObject {
  const { queue, allowFailure } = entry;
  const shared = { group: MAIN_QUEUE, queue, allowFailure };
  const nanoseconds = valueAt(entry, 'settings', 'executionMinInterval');
  const kept = Object.entries(entry).filter(([key]) => key in hookConfig.shape);
  return {
    ...Object.fromEntries(kept),
    configVersion: 'v1',
    schedule: listAt(entry, 'schedule').map((binding) => ({ ...shared, ...objectAt(binding) })),
    kubernetes: listAt(entry, 'kubernetes').map((binding) => ({
      keepFullObjectsInMemory: false,
      ...shared,
      ...objectAt(binding),
      executeHookOnEvent: valueAt(binding, 'executeHookOnEvent') === false ? [] : undefined,
    })),
    settings: {
      ...objectAt(entry, 'settings'),
      executionMinInterval: typeof nanoseconds === 'number' ? `${nanoseconds / 1e6}ms` : nanoseconds,
    },
  };
}

/** What `hook config` prints. Throws InvalidInput. */
export function parseBatchConfig({ name: file, text }: Source, isGlobal: boolean): BatchConfig {
  const [said] = parseJsonStream(text) ?? [];
  if (!Array.isArray(said) && valueAt(said, 'version') !== 'v1')
    throw invalid(file, 'hook config must print JSON: a list of hooks, or an object with the version v1');
  const configOf = (name: string, entry: unknown): HookConfig => {
    // Go prints null for a field that is not set.
    const plain = JSON.stringify(plainEntry(objectAt(entry)), (_, value: unknown) => value ?? undefined);
    return parseHookConfig({ name: `${file}:${name}`, text: plain }, isGlobal);
  };
  const hooks = (Array.isArray(said) ? said : listAt(said, 'hooks')).map((entry: unknown, index) => {
    const named = valueAt(entry, 'metadata', 'name');
    const name = typeof named === 'string' && named ? named : String(index);
    return { name, config: configOf(name, entry) };
  });
  const readiness = valueAt(said, 'readiness');
  const schedule = listAt(readiness, 'schedule');
  return {
    hooks,
    readiness: isMapping(readiness)
      ? configOf('ready', { ...readiness, schedule: schedule.length > 0 ? schedule : READINESS_SCHEDULE })
      : undefined,
    hasSettingsCheck: valueAt(said, 'has_settings_check') === true,
  };
}
