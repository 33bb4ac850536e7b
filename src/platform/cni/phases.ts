/** What a migration does next, from what the cluster shows. Pure. */
import { CNIS, PHASES, type Cni, type Phase } from '../../api/cni-migration.ts';
import { withCondition } from '../../kube/status.ts';
import {
  ABORT,
  conditionOf,
  daemonSetOf,
  holds,
  isPastReturn,
  moduleOf,
  PAUSE,
  TARGET_DISABLED,
  TARGET_REMOVED,
  type DaemonSet,
  type Migration,
  type NodeMigration,
} from './kinds.ts';

export interface Seen {
  /** By the node's name. Undefined for one whose agent has not reported. */
  readonly nodes: ReadonlyMap<string, NodeMigration | undefined>;
  /** Of the plugins whose module exists: whether it is on. */
  readonly modules: ReadonlyMap<Cni, boolean>;
  /** Those that a ModuleConfig enables, with or without a module. */
  readonly configured: readonly Cni[];
  readonly daemonSets: ReadonlyMap<Cni, DaemonSet | undefined>;
  /** The target's pods that lack their image. Its registry may be out of reach once the old plugin has gone. */
  readonly unpulled: readonly string[];
  /** Webhooks in pods that refuse changes to pods while they are away, and those of any policy that have no ready pod. */
  readonly strictWebhooks: readonly string[];
  readonly absentWebhooks: readonly string[];
}

export interface Step {
  readonly status: NonNullable<Migration['status']>;
  /** To be made only after the status has been written. */
  readonly switches: ReadonlyMap<Cni, boolean>;
}

/** With neither, the phase is done. */
interface Finding {
  readonly waits?: string;
  readonly error?: string;
}

const WEBHOOK_PATIENCE_MS = 300_000;
const NODE_CONDITIONS = ['PodsAnnotated', 'CleanupDone', 'PodsRestarted'] as const;
const ORDER = Object.keys(PHASES) as Phase[];

function some(names: readonly string[]): string {
  return names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}

/** The plugin that runs. A text says why that is not clear. */
export function currentOf({
  modules,
  configured,
}: Pick<Seen, 'modules' | 'configured'>): Cni | { readonly error: string } {
  const [only, ...others] = CNIS.filter((cni) => modules.get(cni) === true || configured.includes(cni));
  if (only && others.length === 0) return only;
  return {
    error: only
      ? `several plugins are enabled: ${[only, ...others].map(moduleOf).join(', ')}`
      : `none of the modules ${CNIS.map(moduleOf).join(', ')} is enabled`,
  };
}

/** Why a migration cannot begin. */
export function refusalOf(target: Cni, current: Cni, modules: Seen['modules']): string | undefined {
  if (target === current) return `${target} is the cluster's plugin already`;
  return modules.has(target) ? undefined : `the module ${moduleOf(target)} is absent: add it to the platform first`;
}

function nodesWithout({ nodes }: Seen, type: string): Finding {
  const late = [...nodes].filter(([, part]) => !holds(part, type)).map(([name]) => name);
  return late.length > 0 ? { waits: `for ${type} on ${some(late)}` } : {};
}

function judge(phase: Phase, migration: Migration, current: Cni, seen: Seen, now: Date): Finding {
  const target = migration.spec.targetCNI;
  const [set, { namespace = '', name }] = [seen.daemonSets.get(target), daemonSetOf(target)];
  const {
    desiredNumberScheduled: wanted = 0,
    currentNumberScheduled = 0,
    numberReady = 0,
    updatedNumberScheduled = wanted,
  } = set?.status ?? {};
  const pods = (count: number, what: string): Finding =>
    wanted > 0 && count >= wanted
      ? {}
      : { waits: `for the DaemonSet ${namespace}/${name}: ${count} of ${wanted || 'its'} pods are ${what}` };
  switch (phase) {
    case 'Preparing': {
      const remedy = 'set their failurePolicy to Ignore, or name them in the annotation fairlead.io/ignore-webhooks';
      const waits =
        seen.strictWebhooks.length > 0
          ? `for the webhooks ${some(seen.strictWebhooks)}, which would block pods while their own have no network: ${remedy}`
          : undefined;
      return { error: refusalOf(target, current, seen.modules), waits };
    }
    case 'WaitingForAgents':
      return nodesWithout(seen, 'PodsAnnotated');
    case 'EnablingTargetCNI':
      return seen.unpulled.length > 0
        ? { waits: `for the images of the pods ${some(seen.unpulled)} in ${namespace}` }
        : pods(currentNumberScheduled, 'scheduled');
    case 'DisablingCurrentCNI':
      return seen.daemonSets.get(current) ? { waits: `for the DaemonSet of ${moduleOf(current)} to go` } : {};
    case 'CleaningNodes':
      return nodesWithout(seen, 'CleanupDone');
    case 'WaitingTargetCNI':
      return pods(Math.min(numberReady, updatedNumberScheduled), 'ready');
    case 'RestartingPods': {
      const since = Math.max(
        0,
        ...[...seen.nodes.values()].map(
          (part) => Date.parse(conditionOf(part, 'PodsRestarted')?.lastTransitionTime ?? '') || 0,
        ),
      );
      // A webhook that was broken before must not hold the migration open for good.
      const isAwaited = seen.absentWebhooks.length > 0 && now.getTime() < since + WEBHOOK_PATIENCE_MS;
      return {
        waits:
          nodesWithout(seen, 'PodsRestarted').waits ??
          (isAwaited ? `for the pods of the webhooks ${some(seen.absentWebhooks)}` : undefined),
      };
    }
    case 'Completed':
      return {};
  }
}

function counts(phase: Phase, { nodes }: Seen): Step['status'] {
  const due =
    NODE_CONDITIONS[
      ORDER.indexOf(phase) < ORDER.indexOf('CleaningNodes')
        ? 0
        : ORDER.indexOf(phase) < ORDER.indexOf('RestartingPods')
          ? 1
          : 2
    ];
  const failures = [...nodes].flatMap(([node, part]) => {
    const failed = part?.status?.conditions?.find(({ reason }) => reason === 'Error');
    return failed ? [{ node, reason: failed.message ?? '' }] : [];
  });
  const nodesSucceeded = [...nodes.values()].filter((part) => holds(part, due)).length;
  return { nodesTotal: nodes.size, nodesSucceeded, nodesFailed: failures.length, failedSummary: failures.slice(0, 50) };
}

function abortStep(migration: Migration, seen: Seen, now: Date): Step {
  const { spec, status = {} } = migration;
  const [current, hasSwitched] = [
    status.currentCNI,
    status.conditions?.some(({ type }) => type === PHASES.EnablingTargetCNI),
  ];
  if (!current || !hasSwitched) return { status: { ...status, phase: 'Aborted' }, switches: new Map() };
  const isBack =
    status.phase === 'Aborting' &&
    !!seen.daemonSets.get(current) &&
    seen.configured.join() === current &&
    !seen.daemonSets.get(spec.targetCNI);
  const { waits } = isBack ? nodesWithout(seen, TARGET_REMOVED) : { waits: `for ${moduleOf(current)} to be back` };
  const disabled = {
    ...({ type: TARGET_DISABLED, status: isBack || holds(migration, TARGET_DISABLED) ? 'True' : 'False' } as const),
    ...(waits ? { reason: 'InProgress', message: `Waits ${waits}` } : { reason: 'Success' }),
  };
  return {
    status: {
      ...status,
      phase: waits ? 'Aborting' : 'Aborted',
      conditions: withCondition(status.conditions, disabled, now),
    },
    switches: new Map([
      [current, true],
      [spec.targetCNI, false],
    ]),
  };
}

/** It ends at most one phase, and a phase's work begins only once the phase is on record. */
export function nextStep(migration: Migration, seen: Seen, now: Date): Step {
  const { metadata, spec, status = {} } = migration;
  if ((metadata.annotations?.[ABORT] === 'true' || status.phase === 'Aborting') && !isPastReturn(migration))
    return abortStep(migration, seen, now);
  const phase = ORDER.find((each) => !holds(migration, PHASES[each])) ?? 'Completed';
  const known = status.conditions?.filter(({ type }) => type !== 'CurrentCNIDetectionFailed');
  const current = (phase !== 'Preparing' && status.currentCNI) || currentOf(seen);
  const switches = new Map<Cni, boolean>();
  if (typeof current !== 'string') {
    const failed = {
      type: 'CurrentCNIDetectionFailed',
      status: 'True',
      reason: 'Error',
      message: current.error,
    } as const;
    return { status: { ...status, phase, conditions: withCondition(status.conditions, failed, now) }, switches };
  }
  const isBegun = status.phase === phase;
  const isPaused = !isBegun && metadata.annotations?.[PAUSE]?.toLowerCase() === phase.toLowerCase();
  const { error, waits } = isBegun
    ? judge(phase, migration, current, seen, now)
    : { error: undefined, waits: isPaused ? `for the annotation ${PAUSE} to be removed` : 'for its turn' };
  const outcome = error
    ? { reason: 'Error', message: error }
    : waits
      ? { reason: 'InProgress', message: `Waits ${waits}` }
      : { reason: 'Success' };
  const conditions = withCondition(
    known,
    { type: PHASES[phase], status: error || waits ? 'False' : 'True', ...outcome },
    now,
  );
  if (isBegun && phase === 'EnablingTargetCNI') switches.set(spec.targetCNI, true);
  if (isBegun && phase === 'DisablingCurrentCNI') switches.set(current, false);
  return {
    status: { ...counts(phase, seen), currentCNI: current, phase: isPaused ? status.phase : phase, conditions },
    switches,
  };
}
