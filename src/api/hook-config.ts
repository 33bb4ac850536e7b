/** What a hook prints for `--config`. */
import * as z from 'zod';
import { parseDuration } from './duration.ts';
import { boolean, checkedText, integer, oneOf, quote } from './fields.ts';
import { labelSelector } from './ingress-publishing.ts';
import { validationObject } from './webhook.ts';

export const GLOBAL_STAGES = ['beforeAll', 'afterAll'] as const;
export const MODULE_STAGES = ['beforeHelm', 'afterHelm', 'beforeDeleteHelm', 'afterDeleteHelm'] as const;
export const WATCH_EVENTS = ['Added', 'Modified', 'Deleted'] as const;

export type Stage = 'onStartup' | (typeof GLOBAL_STAGES)[number] | (typeof MODULE_STAGES)[number];
export type WatchEvent = (typeof WATCH_EVENTS)[number];

const texts = z.array(z.string());
const order = z.coerce.number({ error: 'must be a number, which gives the order' }).optional();
const nameSelector = z.strictObject({ matchNames: texts.default([]) }).optional();
const events = z.array(oneOf(WATCH_EVENTS)).optional();

const sharing = { group: z.string().optional(), includeSnapshotsFrom: texts.optional() };
const common = { ...sharing, queue: z.string().optional(), allowFailure: boolean().optional() };

const fieldRequirement = z.strictObject({
  field: z.string(),
  operator: oneOf(['Equals', '=', '==', 'NotEquals', '!=']),
  value: z.string().default(''),
});

/** Which objects a snapshot holds, and what it keeps of them. */
export const watched = z.strictObject({
  kind: z.string(),
  apiVersion: z.string().optional(),
  nameSelector,
  labelSelector: labelSelector.optional(),
  fieldSelector: z.strictObject({ matchExpressions: z.array(fieldRequirement).default([]) }).optional(),
  namespace: z.strictObject({ nameSelector, labelSelector: labelSelector.optional() }).optional(),
  jqFilter: z.string().optional(),
  keepFullObjectsInMemory: boolean().default(true),
});

const kubernetesBinding = watched.extend({
  ...common,
  name: z.string().default('kubernetes'),
  executeHookOnEvent: events,
  watchEvent: events,
  executeHookOnSynchronization: boolean().default(true),
  waitForSynchronization: boolean().default(true),
  mode: z.string().optional(),
  resynchronizationPeriod: z.string().optional(),
});

const scheduleBinding = z.strictObject({ ...common, name: z.string().default('schedule'), crontab: z.string() });

const admissionBinding = z.strictObject({ ...validationObject.shape, timeoutSeconds: integer(1, 30).optional() });

const conversionBinding = z.strictObject({
  ...sharing,
  name: z.string(),
  crdName: z.string(),
  conversions: z.array(z.strictObject({ fromVersion: z.string(), toVersion: z.string() })),
});

const interval = checkedText((text) =>
  parseDuration(text) === undefined ? `must be a time with a unit, such as 30s, not ${quote(text)}` : undefined,
);

export const hookConfig = z.strictObject({
  configVersion: oneOf(['v1']),
  onStartup: order,
  beforeAll: order,
  afterAll: order,
  beforeHelm: order,
  afterHelm: order,
  beforeDeleteHelm: order,
  afterDeleteHelm: order,
  schedule: z.array(scheduleBinding).default([]),
  kubernetes: z.array(kubernetesBinding).default([]),
  kubernetesValidating: z.array(admissionBinding).default([]),
  kubernetesMutating: z.array(admissionBinding).default([]),
  kubernetesCustomResourceConversion: z.array(conversionBinding).default([]),
  settings: z
    .strictObject({ executionMinInterval: interval.optional(), executionBurst: integer(0, 1_000_000).optional() })
    .optional(),
});

export type HookConfig = z.infer<typeof hookConfig>;
export type Watched = z.infer<typeof watched>;
export type KubernetesBinding = z.infer<typeof kubernetesBinding>;
export type ScheduleBinding = z.infer<typeof scheduleBinding>;

/** What every binding says of the snapshots that it gets. */
export interface Sharing {
  readonly name: string;
  readonly group?: string;
  readonly includeSnapshotsFrom?: readonly string[];
}

/** The names of the snapshots that a binding gets: those that it asks for, and those of its group. */
export function snapshotNames({ group, includeSnapshotsFrom = [] }: Sharing, all: readonly Sharing[]): string[] {
  const members = all.filter((each) => group && each.group === group).map(({ name }) => name);
  return [...new Set([...includeSnapshotsFrom, ...members])];
}
