/** The metrics that hooks write. A metric's labels differ from series to series, which prom-client does not allow. */
import * as z from 'zod';
import { describeIssues } from '../../api/lenient.ts';
import { parseJsonStream } from '../json.ts';

const VARIABLE = '$METRICS_PATH';
const MAX_SERIES = 50_000;
const TYPES = { add: 'counter', set: 'gauge', observe: 'histogram' } as const;

const number = z.number().nullish();
const line = z.object({
  name: z
    .string()
    .regex(/^([a-z_:][\w:]*)?$/i)
    .optional(),
  action: z.enum(['add', 'set', 'observe', 'expire', '']).optional(),
  value: number,
  add: number,
  set: number,
  labels: z.record(z.string().regex(/^[a-z_]\w*$/i), z.coerce.string()).nullish(),
  buckets: z.array(z.number()).nullish(),
  group: z.string().optional(),
});

export interface Sample {
  readonly name: string;
  readonly action: keyof typeof TYPES;
  readonly value: number;
  readonly labels: Readonly<Record<string, string>>;
  readonly buckets: readonly number[];
  readonly group: string;
}

export type MetricOperation = Sample | { readonly action: 'expire'; readonly group: string };

interface Series extends Sample {
  readonly hook: string;
  /** Of a histogram: one for each bucket, and the last for all. */
  readonly counts: readonly number[];
}

/** Throws if any line is malformed. */
export function parseMetrics(text: string): MetricOperation[] {
  const lines = parseJsonStream(text);
  if (!lines) throw new Error(`${VARIABLE} must hold a JSON object on each line`);
  return lines.map((each, index) => {
    const refuse = (why: string): Error => new Error(`${VARIABLE}, line ${index + 1}: ${why}`);
    const { data, error } = line.safeParse(each);
    if (!data) throw refuse(describeIssues(error));
    const { name, add, set, labels, buckets, group = '' } = data;
    const action = data.action || (typeof add === 'number' ? 'add' : 'set');
    const value = data.value ?? add ?? set;
    if (action === 'expire' && !group) throw refuse('expire needs a group');
    if (action === 'expire') return { action, group };
    if (!name || typeof value !== 'number') throw refuse('it needs a name and a value');
    if (action === 'observe' && !buckets?.length) throw refuse('observe needs buckets');
    if (action === 'add' && value < 0) throw refuse('a counter cannot go down');
    return { name, action, value, labels: labels ?? {}, buckets: (buckets ?? []).toSorted((a, b) => a - b), group };
  });
}

function labelText(labels: Readonly<Record<string, string>>): string {
  const escaped = (value: string): string => value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n');
  const pairs = Object.entries(labels).map(([key, value]) => `${key}="${escaped(value)}"`);
  return `{${pairs.sort().join()}}`;
}

function linesOf({ name, action, value, labels, buckets, counts }: Series): string[] {
  if (action !== 'observe') return [`${name}${labelText(labels)} ${value}`];
  return [
    ...counts.map(
      (count, index) => `${name}_bucket${labelText({ ...labels, le: String(buckets[index] ?? '+Inf') })} ${count}`,
    ),
    `${name}_sum${labelText(labels)} ${value}`,
    `${name}_count${labelText(labels)} ${counts.at(-1) ?? 0}`,
  ];
}

function updated(before: Series | undefined, sample: Sample, hook: string): Series {
  const buckets = before?.buckets ?? sample.buckets;
  const counts = [...buckets, Infinity].map(
    (bound, index) => (before?.counts[index] ?? 0) + Number(sample.value <= bound),
  );
  const value = sample.value + (sample.action === 'set' ? 0 : (before?.value ?? 0));
  return { ...sample, hook, buckets, counts, value };
}

export class HookSeries {
  readonly #byModule = new Map<string, ReadonlyMap<string, Series>>();

  /** All of one run's operations or, with an error, none. Writing to a group replaces its series. */
  write(module: string, hook: string, operations: readonly MetricOperation[]): void {
    if (operations.length === 0) return;
    const all = new Map(this.#byModule.get(module));
    const clear = (group: string): void => {
      for (const [key, series] of all) if (series.hook === hook && series.group === group) all.delete(key);
    };
    for (const group of new Set(operations.map((each) => each.group))) if (group) clear(group);
    const others = [...this.#byModule].flatMap(([name, series]) => (name === module ? [] : [...series.values()]));
    const actions = new Map([...others, ...all.values()].map(({ name, action }) => [name, action]));
    for (const operation of operations) {
      if (operation.action === 'expire') {
        clear(operation.group);
        continue;
      }
      const { name, action } = operation;
      const taken = actions.get(name) ?? action;
      if (taken !== action) throw new Error(`${VARIABLE}: ${name} is a ${TYPES[taken]}, which has no ${action}`);
      actions.set(name, action);
      const labels = { ...operation.labels, hook, module };
      const key = name + labelText(labels);
      all.set(key, updated(all.get(key), { ...operation, labels }, hook));
    }
    if (all.size > MAX_SERIES) throw new Error(`${VARIABLE}: the module has over the limit of ${MAX_SERIES} series`);
    this.#byModule.set(module, all);
  }

  forget(module: string): void {
    this.#byModule.delete(module);
  }

  /** In Prometheus's text format. */
  text(): string {
    const byName = new Map<string, string[]>();
    for (const series of [...this.#byModule.values()].flatMap((all) => [...all.values()])) {
      const lines = byName.get(series.name) ?? [`# TYPE ${series.name} ${TYPES[series.action]}`];
      byName.set(series.name, lines);
      lines.push(...linesOf(series));
    }
    return [...byName.values(), ''].flat().join('\n');
  }
}
