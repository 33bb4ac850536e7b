/** What a Module object says. Pure. */
import type { ModulePhase, ModuleProperties } from '../../api/module.ts';
import { withCondition, type Condition } from '../../kube/status.ts';
import type { ModuleObject } from '../kinds.ts';
import type { Verdict } from '../modules/enabling.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import type { Progress } from './runner.ts';

/** What the ModuleSources say of a module. */
export interface Offer {
  readonly availableSources: string[];
  readonly releaseChannel: string;
  readonly updatePolicy?: string;
  readonly isOverridden: boolean;
  /** These two count while it has no folder. */
  readonly phase: ModulePhase;
  readonly message: string;
}

export interface Report {
  readonly offer?: Offer;
  readonly folder?: ModuleFolder;
  readonly verdict: Verdict;
  /** Its ModuleConfig's word, and why that config is ignored. */
  readonly enabled?: boolean;
  readonly configError?: string;
  readonly progress?: Progress;
  readonly blocker?: string;
  readonly hooks: readonly { readonly name: string; readonly error?: string }[];
  /** Of the first queue that is stuck on a hook. */
  readonly queueError?: string;
  readonly hasReadiness: boolean;
  readonly inMaintenance: boolean;
}

interface Readiness {
  readonly phase: ModulePhase;
  readonly reason: string;
  readonly message: string;
}

/** A run that ends sooner is not worth two writes, and a Module that stops being ready. */
export const QUIET_RUN_MS = 3000;
const MAX_MESSAGE = 2000;
const REMOVING = 'Removing';
const PROBING = 'WaitingForReadinessHook';
const PHASES = {
  Ready: 'Ready',
  Maintenance: 'Ready',
  Disabled: 'Downloaded',
  Waiting: 'Installing',
  Installing: 'Installing',
  Reconciling: 'Reconciling',
  [PROBING]: 'Reconciling',
  [REMOVING]: 'Reconciling',
  RunFailed: 'Error',
  HookFailed: 'Error',
  Held: 'Error',
} as const;

function conditionOf(object: ModuleObject | undefined, type: string): Condition | undefined {
  return object?.status?.conditions?.find((each) => each.type === type);
}

/** By what an earlier leader wrote. A module with no chart leaves no other trace. */
export function wasInstalled(object: ModuleObject | undefined): boolean {
  return (
    conditionOf(object, 'EnabledByModuleManager')?.status === 'True' ||
    conditionOf(object, 'IsReady')?.reason === REMOVING
  );
}

function ownProperties({ definition, weight, origin }: ModuleFolder, version: string): ModuleProperties {
  const { critical, stage, namespace, exclusiveGroup, subsystems, requirements, disable, accessibility } = definition;
  return {
    ...{ weight, critical, stage, namespace, exclusiveGroup, subsystems, accessibility },
    source: origin?.source ?? 'Embedded',
    version: origin?.version ?? version,
    requirements: requirements && { ...requirements, bootstrapped: requirements.bootstrapped?.toString() },
    disableOptions: disable && { confirmation: disable.confirmation, message: disable.message },
  };
}

/** With no folder, what it has said of itself stays. */
export function propertiesOf(
  { folder, offer }: Report,
  version: string,
  before: ModuleProperties = {},
): ModuleProperties {
  const { availableSources, releaseChannel, updatePolicy } = offer ?? {};
  const isDelivered = !folder || folder.origin;
  return {
    ...(folder ? ownProperties(folder, version) : before),
    availableSources,
    ...(isDelivered && { releaseChannel, updatePolicy }),
  };
}

/** Undefined where the object should go on saying what it says. */
function readinessOf(report: Report, object: ModuleObject | undefined, now: number): Readiness | undefined {
  const { verdict, progress, blocker, queueError } = report;
  const as = (reason: keyof typeof PHASES, message = ''): Readiness => ({ phase: PHASES[reason], reason, message });
  const before = conditionOf(object, 'IsReady');
  if (verdict.state === 'off' && progress) {
    const removing = as(REMOVING, progress.error ?? blocker ?? 'it is being removed');
    return progress.error ? { ...removing, phase: 'Error' } : removing;
  }
  if (report.offer && verdict.reason === 'NotDownloaded')
    return { phase: report.offer.phase, reason: report.offer.phase, message: report.offer.message };
  if (verdict.isFault)
    return as('Held', [verdict.message, !report.folder && report.offer?.message].filter(Boolean).join('. '));
  if (verdict.state === 'off') return as('Disabled', report.configError ?? verdict.message);
  if (!progress) return before ? undefined : as('Waiting', verdict.message);
  if (progress.error) return as('RunFailed', progress.error);
  if (progress.step !== 'idle') {
    const wasUp = before && before.reason !== 'Disabled' && before.reason !== REMOVING;
    if (wasUp && now - progress.since < QUIET_RUN_MS) return undefined;
    return blocker ? as('Waiting', blocker) : as(progress.hasRun ? 'Reconciling' : 'Installing');
  }
  if (queueError) return as('HookFailed', queueError);
  if (report.inMaintenance) return as('Maintenance', 'spec.maintenance is set, so Helm does not run');
  if (!report.hasReadiness) return as('Ready');
  return before && !Object.hasOwn(PHASES, before.reason ?? '') ? undefined : as(PROBING);
}

export function statusOf(report: Report, object: ModuleObject | undefined, now: number, date: Date): object {
  const { verdict, enabled, hooks } = report;
  const readiness = readinessOf(report, object, now);
  const condition = (type: string, holds: boolean, reason: string, message = ''): Condition => ({
    type,
    status: holds ? 'True' : 'False',
    reason,
    message: message.slice(0, MAX_MESSAGE),
  });
  const asked = enabled === undefined ? 'Unset' : enabled ? 'Enabled' : 'Disabled';
  const wanted = [
    condition('EnabledByModuleConfig', enabled === true, asked, report.configError),
    condition('EnabledByModuleManager', verdict.state !== 'off', verdict.reason, verdict.message),
    ...(report.offer || conditionOf(object, 'IsOverridden')
      ? [condition('IsOverridden', !!report.offer?.isOverridden, 'ModulePullOverride')]
      : []),
    ...(readiness ? [condition('IsReady', readiness.phase === 'Ready', readiness.reason, readiness.message)] : []),
  ];
  const lines = hooks.map(({ name, error }) => `${name}: ${error?.replaceAll('\n', ' ').slice(0, 500) ?? 'ok'}`);
  return {
    phase: readiness?.phase ?? object?.status?.phase,
    hooksState: readiness || lines.length > 0 ? lines.join('\n') || undefined : object?.status?.hooksState,
    conditions: wanted.reduce((all, each) => withCondition(all, each, date), object?.status?.conditions ?? []),
  };
}
