/** ObjectKeepers. Each deletes itself when its time has come, and the garbage collector takes what it owns. */
import * as z from 'zod';
import { parseDuration } from '../api/duration.ts';
import { DECKHOUSE_API_VERSION } from '../api/module.ts';
import { keeperSpec, keeperStatus, type KeeperSpec } from '../api/object-keeper.ts';
import { unlessGone } from '../kube/api-error.ts';
import type { AnyObject } from '../kube/discovery.ts';
import { Informer } from '../kube/informer.ts';
import { clusterKind, keyOf, metadata, type Kind } from '../kube/kind.ts';
import { condition, timestamp, withCondition, writeStatus } from '../kube/status.ts';
import { within, type WorkQueue } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import type { Cluster } from './hooks/watch.ts';
import { checksum, valueAt } from './json.ts';
import { FIELD_MANAGER } from './kinds.ts';
import { loop, runAll } from './loop.ts';
import { listAt } from './values/openapi.ts';

const keeper = z.object({
  metadata,
  spec: keeperSpec,
  status: keeperStatus.extend({ conditions: z.array(condition).optional() }).optional(),
});
const KEEPERS = clusterKind(DECKHOUSE_API_VERSION, 'ObjectKeeper', keeper);

type Keeper = z.infer<typeof keeper>;
type Target = NonNullable<KeeperSpec['followObjectRef']>;
type Status = Required<Pick<NonNullable<Keeper['status']>, 'phase' | 'message'>> & { readonly lostAt?: string };

const RETRY_MS = 10_000;
/** The watch is what notices. This is the safety net. */
const RECHECK_MS = 600_000;

export class Keepers {
  readonly #cluster: Cluster;
  readonly #informer: Informer<Keeper>;
  readonly #work: WorkQueue<string>;
  /** One for each kind and namespace that some keeper follows. */
  readonly #watches = new Map<string, { readonly stop: AbortController; readonly followers: Map<string, string> }>();

  constructor(cluster: Cluster) {
    const { client, log } = cluster;
    this.#cluster = cluster;
    this.#work = loop(log, 'follow the ObjectKeeper', (name, signal) => this.#reconcile(name, signal), 8);
    this.#informer = new Informer(client, KEEPERS, {
      log,
      onChange: (now, before) => this.#work.add((now ?? before)?.metadata.name ?? ''),
    });
  }

  run(signal: AbortSignal): Promise<void> {
    return runAll([this.#informer, this.#work], signal);
  }

  async #reconcile(name: string, signal: AbortSignal): Promise<number | undefined> {
    const object = this.#informer.get(name);
    if (!object || object.metadata.deletionTimestamp) {
      this.#unfollow(name);
      return undefined;
    }
    const { spec, status, metadata } = object;
    const [target, ttlMs] = [
      spec.mode === 'TTL' ? undefined : spec.followObjectRef,
      spec.mode === 'FollowObject' ? 0 : parseDuration(spec.ttl ?? ''),
    ];
    const say = (wanted: Status, againMs?: number): Promise<number | undefined> =>
      this.#report(object, wanted, signal).then(() => againMs);
    if (ttlMs === undefined || (spec.mode !== 'TTL' && !target))
      return say({
        phase: 'Pending',
        message: `The mode ${spec.mode} needs ${ttlMs === undefined ? 'ttl' : 'followObjectRef'}`,
      });

    let since = metadata.creationTimestamp;
    if (target) {
      const title = `${target.kind} ${keyOf(target)}`;
      const seen = await this.#look(name, target, signal).catch((error: unknown) => new Error(messageOf(error)));
      signal.throwIfAborted();
      const wasFollowed = status?.phase === 'Tracking' || status?.phase === 'Expiring';
      if (seen instanceof Error)
        return say(
          {
            phase: status?.phase ?? 'Pending',
            lostAt: status?.lostAt,
            message: `Cannot read the ${title}: ${seen.message}`,
          },
          RETRY_MS,
        );
      if (seen === 'present') return say({ phase: 'Tracking', message: `Follows the ${title}` }, RECHECK_MS);
      // A slip in the kind must not delete what the keeper owns.
      if (seen === 'no such kind' && !wasFollowed)
        return say(
          { phase: 'Pending', message: `The cluster has no kind ${target.kind} in ${target.apiVersion}` },
          RETRY_MS,
        );
      since = status?.lostAt ?? timestamp(new Date());
    }
    if (!target) this.#unfollow(name);
    const expiry = Date.parse(since ?? '') + ttlMs;
    if (expiry > Date.now())
      return say(
        {
          phase: 'Expiring',
          lostAt: target && since,
          message: `Expires at ${timestamp(new Date(Math.min(expiry, 8e15)))}`,
        },
        expiry - Date.now(),
      );
    await this.#cluster.client.delete(
      KEEPERS,
      metadata,
      { uid: metadata.uid, propagationPolicy: 'Background' },
      signal,
    );
    return undefined;
  }

  /** Only the API server's own word counts as an absence. Any other failure rejects. */
  async #look(follower: string, target: Target, signal: AbortSignal): Promise<'present' | 'gone' | 'no such kind'> {
    const { client, discovery } = this.#cluster;
    const group = target.apiVersion.replace(/\/?[^/]*$/, '');
    const isMeant = ({ apiVersion, kind }: Kind<unknown>): boolean =>
      kind === target.kind && apiVersion.replace(/\/?[^/]*$/, '') === group;
    const look = async (): Promise<'present' | 'gone' | undefined> => {
      const kind = (await discovery.find(target.kind, target.apiVersion)) ?? discovery.kinds.find(isMeant);
      if (!kind) return undefined;
      if (kind.namespaced && !target.namespace) throw new Error('followObjectRef needs its namespace');
      this.#follow(follower, kind, target, signal);
      return (await client.get(kind, target, signal))?.metadata.uid === target.uid ? 'present' : 'gone';
    };
    // A 404 may also mean that only this version of the kind is no longer served.
    const seen = (await look()) === 'present' ? 'present' : await discovery.refresh().then(look);
    if (seen) return seen;
    this.#unfollow(follower);
    // An aggregated API that is down has no kinds in the list, and fails here.
    const served = await client.transport
      .json({ method: 'GET', path: `/${group ? 'apis' : 'api'}/${target.apiVersion}`, lane: 'objects', signal })
      .catch(unlessGone);
    if (listAt(served, 'resources').some((each) => valueAt(each, 'kind') === target.kind))
      throw new Error('its kind is not listed yet');
    return 'no such kind';
  }

  #follow(follower: string, kind: Kind<AnyObject>, { name, namespace }: Target, signal: AbortSignal): void {
    const { client, log } = this.#cluster;
    const key = checksum([kind.apiVersion, kind.kind, kind.namespaced && namespace]);
    this.#unfollow(follower, key);
    const known = this.#watches.get(key);
    const { stop, followers } = known ?? { stop: within(signal), followers: new Map<string, string>() };
    followers.set(follower, name);
    if (known) return;
    const recheck = (changed?: string): void => {
      for (const [each, followed] of followers) if (followed === (changed ?? followed)) this.#work.add(each);
    };
    const onChange = (now?: AnyObject, before?: AnyObject): void => {
      if (before && now?.metadata.uid !== before.metadata.uid) recheck(before.metadata.name);
    };
    const dispensable = { statuses: [404], witness: () => Promise.resolve(), onRefused: () => recheck() };
    this.#watches.set(key, { stop, followers });
    void new Informer(client, kind, {
      namespace,
      metadataOnly: true,
      log,
      onChange,
      onListed: recheck,
      dispensable,
    }).run(stop.signal);
  }

  #unfollow(follower: string, spared?: string): void {
    for (const [key, { stop, followers }] of this.#watches) {
      if (key === spared || !followers.delete(follower) || followers.size > 0) continue;
      stop.abort();
      this.#watches.delete(key);
    }
  }

  async #report(object: Keeper, status: Status, signal: AbortSignal): Promise<void> {
    const active = {
      type: 'Active',
      status: status.phase === 'Pending' ? 'False' : 'True',
      reason: status.phase,
      message: status.message,
    } as const;
    const conditions = withCondition(object.status?.conditions, active, new Date());
    const written = await writeStatus(
      this.#cluster.client,
      KEEPERS,
      object,
      { ...status, conditions },
      FIELD_MANAGER,
      signal,
    );
    if (written) this.#informer.observe(written);
  }
}
