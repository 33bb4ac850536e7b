/** How one RoutingTable, IPRuleSet or Uplink fares on a cluster's nodes. */
import { ANNOTATIONS } from '../../api/rollout.ts';
import { isTerminating, REASONS, RULE_SETS, TABLES, type KindPair, type PublicObject } from '../../kube/routing.ts';
import { groupBy } from '../../node/plan/group-by.ts';
import type { Known } from '../../operators/routing/children.ts';
import { revisionOf, type Resolved } from '../../operators/routing/node-spec.ts';
import { isAtTarget, isWanted, type Member } from '../../operators/routing/waves.ts';
import { stateAmong, type Concern, type NodeRow, type RoutingRow } from './model.ts';
import { plural } from '../../node/describe.ts';
import { byName } from '../words.ts';

export interface Subject {
  readonly kinds: KindPair;
  readonly object: PublicObject;
  readonly table: number | undefined;
  readonly resolved: Resolved;
  readonly known: ReadonlyMap<string, Known>;
  /** Absent where the caller may not read all that it takes to work them out. */
  readonly members: readonly Member[] | undefined;
  /** Whether the members are only the one node that was asked for. */
  readonly narrowed: boolean;
}

export interface Rollout {
  readonly row: RoutingRow;
  readonly concerns: readonly Concern[];
  /** Whether the controller has more to do. */
  readonly moving: boolean;
}

type Unnamed = Omit<Concern, 'subject'>;

function nodeRow(member: Member, revision: string | undefined, known: Subject['known']): NodeRow[] {
  const { name, child, agent, exists } = member;
  if (!exists || (!child && !isWanted(member, revision))) return [];
  const { is, message } = child?.answer ?? {};
  if (is === 'rolled-back') return [{ name, state: is, message }];
  if (!isWanted(member, revision)) return [{ name, state: agent === 'alive' ? 'leaving' : 'away' }];
  if (!isAtTarget(member, revision) || is === 'none') return [{ name, state: agent === 'alive' ? 'pending' : 'away' }];
  const { addresses } = known.get(name)?.object.status ?? {};
  return [{ name, state: is === 'ready' ? 'in-force' : 'failed', message: message || undefined, addresses }];
}

/** A retry changes no generation. */
function isUnseen({ metadata, status }: PublicObject): boolean {
  const retry = metadata.annotations?.[ANNOTATIONS.retry];
  const isRetried = retry !== undefined && status?.rollout?.state === 'Halted' && retry !== status.rollout.retry;
  return status?.observedGeneration !== metadata.generation || isRetried;
}

function halt({ kinds, object: { metadata, status }, known }: Subject): Unnamed {
  const { wave = 0, rolledBackBy, silentNode = '' } = status?.rollout ?? {};
  const said = known.get(rolledBackBy ?? '')?.object.status?.conditions?.find(({ type }) => type === 'Ready')?.message;
  const cause = rolledBackBy
    ? `on ${rolledBackBy}, ${said || 'the change was rolled back'}`
    : `${silentNode} does not answer`;
  const target = `${kinds.public.kind.toLowerCase()}/${metadata.name}`;
  return {
    severity: 'problem',
    code: 'halted',
    message: `the rollout is halted in wave ${wave}: ${cause}`,
    remedy: `edit it, or try again: kubectl annotate --overwrite ${target} ${ANNOTATIONS.retry}="$(date +%s)"`,
  };
}

/** Nodes that say the same are named together. */
function saidByNodes(rows: readonly NodeRow[], haltedBy: string | undefined): Unnamed[] {
  const speaking = rows.filter(({ name, state, message }) => name !== haltedBy && (message ?? state === 'failed'));
  return [...groupBy(speaking, ({ state, message }) => `${state} ${message}`).values()].map((group) => {
    const [{ state, message = 'the agent gives no reason' } = { state: 'failed' }] = group;
    const nodes = group.map(({ name }) => name);
    return state === 'in-force'
      ? { severity: 'warning', code: 'node-warning', message, nodes }
      : { severity: 'problem', code: state, message, nodes };
  });
}

function progress({ object, narrowed }: Subject, rows: readonly NodeRow[]): Unnamed[] {
  const among = (...states: NodeRow['state'][]): string[] =>
    rows.filter(({ state }) => states.includes(state)).map(({ name }) => name);
  const [waiting, away] = [among('pending', 'leaving'), among('away')];
  const { state, wave = 0 } = object.status?.rollout ?? {};
  const pending = (code: string, message: string, nodes?: string[]): Unnamed[] => [
    { severity: 'pending', code, message, nodes },
  ];
  const doing = isTerminating(object.metadata) ? 'being removed' : 'rolling out';
  const isUnderWay = waiting.length > 0 || (state === 'Progressing' && !narrowed);
  const detail = state === 'Progressing' ? `, in wave ${wave}` : '';
  return [
    ...(isUnderWay ? pending('rolling-out', `${doing}${detail}, with ${plural(waiting.length, 'node')} to go`) : []),
    ...(away.length > 0 ? pending('waits-for-agent', 'it waits for the agent to come back', away) : []),
  ];
}

/** The controller's word, for where the nodes' own cannot be read or has not come in yet. */
function fromCondition({ status }: PublicObject): Unnamed[] {
  const ready = status?.conditions?.find(({ type }) => type === 'Ready');
  if (ready?.status === 'True') return [];
  const message = ready?.message || 'it is not ready';
  return ready?.reason === REASONS.failed
    ? [{ severity: 'problem', code: 'failed', message }]
    : [{ severity: 'pending', code: 'rolling-out', message }];
}

function concernsOf(subject: Subject, rows: readonly NodeRow[] | undefined): Unnamed[] {
  const { object, resolved, narrowed } = subject;
  if (isUnseen(object)) {
    const message = `the controller has not seen ${object.status ? 'its last change' : 'it'} yet`;
    return [{ severity: 'pending', code: 'unseen', message }];
  }
  const { state, rolledBackBy } = object.status?.rollout ?? {};
  if (!rows) return state === 'Halted' ? [halt(subject)] : fromCondition(object);
  const found = [
    ...(state === 'Halted' ? [halt(subject)] : progress(subject, rows)),
    ...resolved.problems.map((message): Unnamed => ({ severity: 'problem', code: 'invalid', message })),
    ...saidByNodes(rows, rolledBackBy),
  ];
  return narrowed || found.some(({ severity }) => severity !== 'warning')
    ? found
    : [...fromCondition(object), ...found];
}

function holdings({ kinds, object: { spec } }: Subject): string {
  if (kinds === TABLES) return plural(spec.routes?.length ?? 0, 'route');
  if (kinds === RULE_SETS) return plural(spec.rules?.length ?? 0, 'rule');
  return `${spec.vlan ? `VLAN ${spec.vlan.id} of ` : ''}${spec.interface ?? ''} via ${spec.gateways?.join(', ') ?? ''}`;
}

export function rolloutOf(subject: Subject): Rollout {
  const { kinds, object, table, resolved, known, members } = subject;
  const resource = `${kinds.public.kind}/${object.metadata.name}`;
  const revision = resolved.spec && !isTerminating(object.metadata) ? revisionOf(resolved.spec) : undefined;
  // With no spec to go by, the nodes keep what they have.
  const isHeld = resolved.held !== undefined || (kinds === TABLES && table === undefined);
  const nodes = isHeld
    ? undefined
    : members?.flatMap((member) => nodeRow(member, revision, known)).sort((a, b) => byName(a.name, b.name));
  const concerns = concernsOf(subject, nodes).map((concern) => ({ subject: resource, ...concern }));
  const has = (...codes: string[]): boolean => concerns.some(({ code }) => codes.includes(code));
  const state = has('halted') ? 'halted' : stateAmong(concerns);
  return {
    row: { resource, state, table, holds: holdings(subject), nodes },
    concerns,
    moving: has('unseen', 'rolling-out'),
  };
}
