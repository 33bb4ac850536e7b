/** Takes a node's objects to its kernel, under the guard, and knows how each of them fares. */
import { listProblems } from '../../api/entries.ts';
import {
  answerOf,
  isTerminating,
  ownerName,
  REASONS,
  RULE_SETS,
  TABLES,
  turnOf,
  turnText,
  UPLINKS,
  type Answer,
  type KindPair,
  type NodeObject,
  type NodeSpec,
} from '../../kube/routing.ts';
import { inTurns } from '../../reconcile/steps.ts';
import { describeEntry } from '../describe.ts';
import type { Target } from '../host.ts';
import type { Daemon } from '../keeper/daemon.ts';
import type { Result, Submission } from '../keeper/steward.ts';
import type { Obstacle } from '../model.ts';
import { originsOf } from '../origins.ts';
import type { Declaration } from '../resolve/declaration.ts';
import { resolveHost } from '../resolve/host.ts';
import { loadAccepted, saveAccepted, THIS_NODE, toResource, type Accepted, type AcceptedSpec } from './accepted.ts';
import { hasUplinkEntries, obstaclesOf } from './attribution.ts';
import { withChanges } from './seniority.ts';

export interface Assigned {
  readonly kinds: KindPair;
  readonly object: NodeObject;
}

interface Wish {
  readonly key: string;
  /** Absent when the entries are to go. */
  readonly spec: AcceptedSpec | undefined;
  /** Changes with each edit and retry. A rollback holds for as long as this stays the same. */
  readonly attempt: string;
  readonly assigned?: Assigned;
}

const GONE = 'gone';

export function keyOf({ kinds, object }: Assigned): string {
  return `${kinds.perNode.kind}/${object.metadata.name}`;
}

function specOf({ kinds, object }: Assigned, spec: NodeSpec = object.spec): AcceptedSpec {
  const { name, uid, generation = 0 } = object.metadata;
  const { ipRoutingTableID: tableId, routes = [], rules = [], vlan, gateways, addresses } = spec;
  const head = { name: ownerName(object) ?? name, edition: `${uid}/${generation}` };
  if (kinds === RULE_SETS) return { ...head, entries: rules };
  const uplink = kinds === UPLINKS ? { interface: spec.interface, vlan, gateways, addresses } : undefined;
  return { ...head, tableId, entries: routes, uplink };
}

function wishOf(assigned: Assigned): Wish {
  const { object } = assigned;
  const spec = isTerminating(object.metadata) ? undefined : specOf(assigned);
  return { key: keyOf(assigned), spec, attempt: `${spec?.edition ?? GONE} ${turnText(object)}`, assigned };
}

function isOf({ perNode }: KindPair, key: string): boolean {
  return key.startsWith(`${perNode.kind}/`);
}

/** Uplinks come before the routes that may need their links, and tables before their rules. They go in reverse. */
function stage({ key, spec }: Wish): number {
  const position = [UPLINKS, TABLES, RULE_SETS].findIndex((kinds) => isOf(kinds, key));
  return spec ? position : 5 - position;
}

/** When the state folder is lost, only the status tells which of two uplinks had the interface. */
function byTurn(a: Wish, b: Wish): number {
  const serves = ({ assigned }: Wish): number => Number(Boolean(assigned?.object.status?.addresses?.length));
  return stage(a) - stage(b) || serves(b) - serves(a);
}

export class Enforcer {
  readonly #daemon: Daemon;
  /** Absent until the kernel is known to match some set of specs. */
  #accepted: Accepted | undefined;
  #saved: Accepted | undefined;
  #earlier: { readonly specs: Accepted; readonly fingerprint: string | undefined } | undefined;
  #target: Target | undefined;
  #inForce = new Map<string, { readonly declaration: Declaration | undefined; readonly problems: readonly string[] }>();
  readonly #rolledBack = new Map<string, { readonly attempt: string; readonly reason: string }>();

  constructor(daemon: Daemon) {
    this.#daemon = daemon;
  }

  /** Restores what the last process had confirmed. Call this and `converge` inside `exclusively`. */
  async resume(): Promise<void> {
    const { steward } = this.#daemon;
    this.#saved = await loadAccepted(steward.host);
    await (this.#saved ? this.#enforce(this.#saved, { resumed: true }) : steward.resume());
  }

  /** `assigned` must be all of the node's objects: the entries of any other are removed, unless its kind is unlisted. */
  async converge(assigned: readonly Assigned[], uplinksAreListed: boolean): Promise<void> {
    const listed = assigned.map(wishOf);
    const { steward } = this.#daemon;
    if (this.#accepted && steward.target !== this.#target) await this.#noteManualRollback(listed);
    if (!uplinksAreListed && !this.#accepted && (await hasUplinkEntries(steward.host)))
      throw new Error(`this node has an uplink, so nothing is changed until ${UPLINKS.perNode.plural} can be listed`);
    const keys = new Set(listed.map(({ key }) => key));
    const vanished = [...(this.#accepted?.keys() ?? [])]
      .filter((key) => !keys.has(key) && (uplinksAreListed || !isOf(UPLINKS, key)))
      .map((key): Wish => ({ key, spec: undefined, attempt: GONE }));
    const due = [...listed, ...vanished].filter((wish) => this.#isDue(wish)).sort(byTurn);
    if (this.#accepted) {
      // One at a time, so that a rollback is laid at the door of the object that caused it.
      for (const wish of due) await this.#attempt([wish], this.#accepted).then(() => this.#save());
    } else if (steward.setback) {
      // Taking the node over has failed, and no single object is to blame: an edit of any tries them all again.
      if (due.length > 0) await this.#attempt(listed, new Map());
    } else {
      // What is in the kernel may be from Deckhouse or from a lost state folder, so only all together prune nothing wanted.
      await this.#attempt(due, new Map(listed.flatMap((wish) => (due.includes(wish) ? [] : this.#standIn(wish)))));
    }
    await this.#save();
  }

  /** `none` while the object has not had its turn. `ready` for one that is being deleted means that its entries are gone. */
  answerFor(assigned: Assigned, obstacles: readonly Obstacle[]): Answer {
    const wish = wishOf(assigned);
    const reason = this.#heldFor(wish);
    if (reason !== undefined) return { is: 'rolled-back', message: reason };
    if (!this.#accepted || this.#accepted.get(wish.key)?.edition !== wish.spec?.edition)
      return { is: 'none', message: '' };
    const { declaration, problems = [] } = this.#inForce.get(wish.key) ?? {};
    const wrong = [
      ...problems,
      ...obstaclesOf(declaration, obstacles).map((obstacle) => `${describeEntry(obstacle)}: ${obstacle.reason}`),
    ];
    return { is: wrong.length === 0 ? 'ready' : 'failed', message: listProblems(wrong) };
  }

  /** The objects whose change it undid wait for an edit or a retry. */
  async #noteManualRollback(listed: readonly Wish[]): Promise<void> {
    const { steward } = this.#daemon;
    const earlier = this.#earlier;
    const isKnown = earlier !== undefined && earlier.fingerprint === steward.host.record.confirmed;
    this.#accepted = undefined;
    if (isKnown) await this.#enforce(earlier.specs, { resumed: true });
    for (const { key, attempt, spec } of listed) {
      if (isKnown && earlier.specs.get(key)?.edition === spec?.edition) continue;
      this.#rolledBack.set(key, { attempt, reason: 'fairlead rollback was run on the node' });
    }
  }

  async #save(): Promise<void> {
    if (this.#accepted && this.#accepted !== this.#saved) await saveAccepted(this.#daemon.steward.host, this.#accepted);
    this.#saved = this.#accepted;
  }

  #isDue(wish: Wish): boolean {
    const aboutToGo = wish.spec !== undefined && wish.assigned !== undefined && turnOf(wish.assigned.object).removal;
    const differs = !this.#accepted || this.#accepted.get(wish.key)?.edition !== wish.spec?.edition;
    return differs && !aboutToGo && this.#heldFor(wish) === undefined;
  }

  /** The status remembers a rollback through a restart. */
  #heldFor({ key, attempt, assigned }: Wish): string | undefined {
    const last = this.#rolledBack.get(key);
    if (last?.attempt === attempt || (attempt === GONE && last?.attempt.startsWith(GONE))) return last.reason;
    const answer = assigned && answerOf(assigned.object);
    return answer?.is === 'rolled-back' ? answer.message : undefined;
  }

  /** For an object whose spec may not be used: what its status says was last applied. */
  #standIn({ key, assigned }: Wish): [string, AcceptedSpec][] {
    const applied = assigned?.kinds.lastApplied(assigned.object);
    return assigned && applied ? [[key, { ...specOf(assigned, applied), edition: '' }]] : [];
  }

  async #attempt(wishes: readonly Wish[], base: Accepted): Promise<void> {
    const next = withChanges(base, wishes);
    const triedBefore = ({ key, assigned }: Wish): boolean =>
      this.#rolledBack.has(key) ||
      (assigned?.object.status?.conditions?.some(({ reason }) => reason === REASONS.rolledBack) ?? false);
    const { host, setback } = this.#daemon.steward;
    // A change that this start has just undone was the attempt that is asked for now.
    const retry = wishes.some(triedBefore) && !(setback?.recovered && this.#rolledBack.size === 0);
    const earlier = this.#accepted && { specs: this.#accepted, fingerprint: host.record.confirmed };
    const result = await this.#enforce(next, { retry });
    if (result.is === 'kept' && result.outcome.applied.length > 0) this.#earlier = earlier;
    for (const { key, attempt } of wishes) {
      if (result.is === 'kept') this.#rolledBack.delete(key);
      else this.#rolledBack.set(key, { attempt, reason: `the change was rolled back: ${result.reason}` });
    }
  }

  async #enforce(specs: Accepted, submission: Submission): Promise<Result> {
    const { steward } = this.#daemon;
    const parts = [...specs].map(([key, spec]) => ({ key, ...toResource(spec) }));
    const options = { mark: steward.host.record.id, tables: new Map(), allowMainTableSync: false };
    const { desired, selected, errors } = await inTurns(
      resolveHost(
        parts.flatMap(({ resource }) => resource ?? []),
        { name: THIS_NODE },
        options,
      ),
    );
    const target = { desired, memory: { tables: new Map(), origins: originsOf(desired) }, adopt: false, prune: true };
    const result = await steward.change(await steward.host.survey(target), submission);
    if (result.is !== 'kept') return result;
    const declarations = new Map<object | undefined, Declaration>(
      selected.map((declaration) => [declaration.resource, declaration]),
    );
    this.#inForce = new Map(
      parts.map(({ key, resource, problems }) => {
        const contradictions = errors.filter(({ object }) => object === resource).map(({ message }) => message);
        return [key, { declaration: declarations.get(resource), problems: [...problems, ...contradictions] }];
      }),
    );
    [this.#accepted, this.#target] = [specs, target];
    return result;
  }
}
