/** The release objects of one kind: their annotations, their statuses, and the steps that both kinds share. */
import * as z from 'zod';
import { parseDuration } from '../../api/duration.ts';
import type { PlatformSettings } from '../../api/platform-settings.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import type { Kind } from '../../kube/kind.ts';
import { timestamp, writeStatus } from '../../kube/status.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { checksum, parseJsonStream, type JsonObject } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import { decideReleases, type Action, type Outcome, type Policy, type Release } from './decide.ts';
import type { ReleaseObject } from './kinds.ts';
import { notify, type NotificationSettings } from './notify.ts';

/** Why Fairlead, and not the user, has suspended a release. */
export const SUSPENDED_BY = 'fairlead.io/suspended-because';
export const BY_CHANNEL = 'Its channel has suspended it';
const ROLLED_BACK = 'It was rolled back';
const TRIAL = 'fairlead.io/trial';
const RETRY_MS = 30_000;

/** On the release that is being deployed. It is written first, so that any leader can finish or undo the rest. */
const trial = z.object({
  version: z.literal(1),
  since: z.number(),
  /** What to go back to, and what has replaced it. With none, there is no way back. */
  from: z.string().optional(),
  to: z.string().optional(),
});

export type Trial = z.infer<typeof trial>;
export type Annotations = Readonly<Record<string, string | null>>;

export interface Prepared extends Pick<Trial, 'from' | 'to'> {
  readonly annotations?: Annotations;
  readonly status?: JsonObject;
}

/** The annotation that puts a release on trial. */
export function beginningOf(way: Pick<Trial, 'from' | 'to'>): Record<string, string> {
  const record: Trial = { version: 1, since: Date.now(), ...way };
  return { [TRIAL]: JSON.stringify(record) };
}

/** One thing that has releases. */
export interface Subject<T> {
  readonly releases: () => readonly T[];
  readonly policy: Omit<Policy, 'prefix' | 'notification'>;
  readonly settings: PlatformSettings;
  readonly current: string | undefined;
  readonly hold: string | undefined;
  /** When this changes, what has failed is tried again at once. */
  readonly circumstances: unknown;
  readonly details: (release: T) => Pick<Release, 'unmet' | 'jumps' | 'disruptions'>;
  /** Does all that can fail without harm. If it rejects, the release waits. */
  readonly prepare: (release: T) => Promise<Prepared>;
}

export class Ledger<T extends ReleaseObject> {
  readonly informer: Informer<T>;
  readonly #client: Client;
  readonly #log: Logger;
  readonly #kind: Kind<T>;
  readonly #prefix: string;
  /** By UID. What has failed is not tried on each pass. */
  readonly #setbacks = new Map<
    string,
    { readonly inputs: string; readonly message: string; readonly retryAt: number }
  >();

  constructor(client: Client, log: Logger, kind: Kind<T>, prefix: string, onChange: (release: T) => void) {
    this.#client = client;
    this.#log = log;
    this.#kind = kind;
    this.#prefix = prefix;
    this.informer = new Informer(client, kind, {
      log,
      onChange: (now, before) => {
        if (!now && before) this.#setbacks.delete(before.metadata.uid);
        const changed = now ?? before;
        if (changed) onChange(changed);
      },
    });
  }

  has({ metadata }: T, flag: string): boolean {
    return metadata.annotations?.[this.#prefix + flag]?.toLowerCase() === 'true';
  }

  trialOf(release: T): Trial | undefined {
    return trial.safeParse(parseJsonStream(release.metadata.annotations?.[TRIAL] ?? '')?.[0]).data;
  }

  wasRolledBack(release: T): boolean {
    return this.has(release, 'suspended') && !!release.metadata.annotations?.[SUSPENDED_BY]?.startsWith(ROLLED_BACK);
  }

  async create(object: Parameters<Client['create']>[1]): Promise<void> {
    this.informer.observe(await this.#client.create(this.#kind, object));
  }

  async delete({ metadata }: T): Promise<void> {
    await this.#client.delete(this.#kind, metadata, { uid: metadata.uid });
  }

  /** A name with no slash gets the kind's prefix. It fails if the release has changed meanwhile. */
  async annotate({ metadata }: T, given: Annotations, more: object = {}): Promise<T> {
    const named = Object.entries(given).map(
      ([name, value]) => [name.includes('/') ? name : this.#prefix + name, value] as const,
    );
    const patch = {
      ...more,
      metadata: { resourceVersion: metadata.resourceVersion, annotations: Object.fromEntries(named) },
    };
    const written = await this.#client.patch(this.#kind, metadata, patch);
    this.informer.observe(written);
    return written;
  }

  /** Follows a channel's word, and leaves any other suspension alone. */
  async followSuspension(release: T, isSuspended: boolean): Promise<void> {
    const isOwn = release.metadata.annotations?.[SUSPENDED_BY] === BY_CHANNEL;
    if (isSuspended ? !this.has(release, 'suspended') : isOwn)
      await this.annotate(release, {
        suspended: isSuspended ? 'true' : null,
        [SUSPENDED_BY]: isSuspended ? BY_CHANNEL : null,
      });
  }

  async closeTrial(release: T): Promise<void> {
    await this.annotate(release, { isUpdating: null, [TRIAL]: null });
  }

  async endTrial(release: T): Promise<void> {
    await this.closeTrial(release);
    this.#log.info(`the release ${release.metadata.name} is deployed`);
  }

  async markRolledBack(release: T, why: string, isOver = true): Promise<T> {
    this.#log.error(`the release ${release.metadata.name} is rolled back: ${why}`);
    const ended: Annotations = isOver ? { isUpdating: null, [TRIAL]: null } : {};
    return this.annotate(release, {
      suspended: 'true',
      [SUSPENDED_BY]: `${ROLLED_BACK}: ${why.slice(0, 1000)}`,
      ...ended,
    });
  }

  /** Takes the next step, and writes the statuses. Gives the milliseconds until time alone may change something. */
  async advance(subject: Subject<T>, signal: AbortSignal): Promise<number> {
    const { current, hold, settings } = subject;
    const { notification } = settings.update ?? {};
    const leadMs = parseDuration(notification?.minimalNotificationTime ?? '') ?? 0;
    const policy = {
      ...subject.policy,
      prefix: this.#prefix,
      notification:
        notification?.webhook || leadMs ? { ofPatches: notification?.releaseType === 'All', leadMs } : undefined,
    };
    const releases = subject.releases().map((each) => this.#describe(each, subject));
    const { outcomes, action, surplus } = decideReleases(releases, policy, { current, hold, now: Date.now() });
    // The one before is retired first, so that two are never Deployed.
    const inOrder = [...outcomes].sort(
      ([, a], [, b]) => Number(a.phase === 'Deployed') - Number(b.phase === 'Deployed'),
    );
    for (const [name, outcome] of inOrder)
      if (name !== action?.name || action.type === 'wait') await this.#report(name, outcome, signal);
    for (const release of surplus.flatMap((name) => this.informer.get(name) ?? [])) await this.delete(release);

    const [release, outcome] = [action && this.informer.get(action.name), action && outcomes.get(action.name)];
    if (!action || !release || !outcome) return Infinity;
    if (action.type === 'wait') return (action.until ?? Infinity) - Date.now();
    return this.#attempt(
      release,
      action,
      subject,
      (message) => this.#report(action.name, { ...outcome, message }, signal),
      signal,
    );
  }

  async #attempt(
    release: T,
    action: Action,
    subject: Subject<T>,
    say: (message: string) => Promise<void>,
    signal: AbortSignal,
  ): Promise<number> {
    const { uid, annotations, generation } = release.metadata;
    const inputs = checksum([action.type, annotations, generation, subject.settings, subject.circumstances]);
    let setback = this.#setbacks.get(uid);
    if (setback?.inputs !== inputs || setback.retryAt <= Date.now()) {
      const lead = action.type === 'notify' ? 'Waits for its notification to be accepted' : 'Cannot be deployed yet';
      const work =
        action.type === 'notify'
          ? this.#notify(
              release,
              action,
              subject.settings.update?.notification ?? {},
              (problem) => say(`${lead}: ${problem}`),
              signal,
            )
          : subject.prepare(release).then((prepared) => () => this.#begin(release, prepared, signal));
      const record = await work.catch(
        (error: unknown) => (signal.throwIfAborted(), `${lead}: ${messageOf(error)}`.slice(0, 2000)),
      );
      if (typeof record !== 'string') return record().then(() => 0);
      if (record !== setback?.message) this.#log.warn(`${release.metadata.name}: ${record}`);
      this.#setbacks.set(uid, (setback = { inputs, message: record, retryAt: Date.now() + RETRY_MS }));
    }
    await say(setback.message);
    return setback.retryAt - Date.now();
  }

  /** Gives how to record it. */
  async #notify(
    { metadata, spec }: T,
    { applyAfter, applyTime }: Extract<Action, { type: 'notify' }>,
    settings: NotificationSettings,
    onFailure: (problem: string) => Promise<void>,
    signal: AbortSignal,
  ): Promise<() => Promise<void>> {
    const [moduleName, time] = ['moduleName' in spec ? spec.moduleName : undefined, timestamp(new Date(applyTime))];
    const body = {
      ...{
        subject: moduleName ? 'Module' : 'Deckhouse',
        moduleName,
        version: spec.version,
        requirements: spec.requirements,
      },
      ...{ changelogLink: 'changelogLink' in spec ? spec.changelogLink : undefined, applyTime: time },
      message: `${spec.version} of ${moduleName ?? 'the platform'} is available, and is not deployed before ${time}`,
    };
    await notify(settings, body, onFailure, signal);
    const moved = applyAfter && { spec: { applyAfter: timestamp(new Date(applyAfter)) } };
    const patch = { ...moved, metadata: { annotations: { [`${this.#prefix}notified`]: 'true' } } };
    // With no precondition, since a conflict would have the operator told twice.
    return async () => this.informer.observe(await this.#client.patch(this.#kind, metadata, patch));
  }

  /** It fails if the release has changed since the decision, as by a suspension during the download. */
  async #begin(release: T, { from, to, annotations, status }: Prepared, signal: AbortSignal): Promise<void> {
    const spent = { force: null, 'apply-now': null, [SUSPENDED_BY]: null };
    const begun = { ...annotations, ...spent, isUpdating: 'true', ...beginningOf({ from, to }) };
    const written = await this.annotate(release, begun);
    this.#log.info(`deploying the release ${release.metadata.name}`);
    if (status) await this.#write(written, { ...written.status, ...status }, signal);
  }

  #describe(release: T, subject: Subject<T>): Release {
    const { metadata, spec, status } = release;
    const details = subject.details(release);
    const because = metadata.annotations?.[SUSPENDED_BY];
    const remedy = because === BY_CHANNEL ? '' : `. To deploy it, remove the annotation ${this.#prefix}suspended`;
    return {
      ...{ ...details, name: metadata.name, version: spec.version, phase: status?.phase },
      applyAfter: spec.applyAfter ? Date.parse(spec.applyAfter) : undefined,
      approved: release.approved === true || this.has(release, 'approved'),
      applyNow: this.has(release, 'apply-now'),
      force: this.has(release, 'force'),
      notified: this.has(release, 'notified'),
      suspension: this.has(release, 'suspended') ? `${because ?? 'It is suspended'}${remedy}` : undefined,
      disruptions: this.has(release, 'disruption-approved') ? [] : details.disruptions,
    };
  }

  async #report(name: string, outcome: Outcome, signal: AbortSignal): Promise<void> {
    const release = this.informer.get(name);
    if (!release) return;
    const { status } = release;
    const transitionTime = (status?.phase === outcome.phase && status.transitionTime) || timestamp(new Date());
    await this.#write(release, { ...status, ...outcome, transitionTime }, signal);
    const [label, latest] = [outcome.phase.toLowerCase(), this.informer.get(name)?.metadata];
    if (latest && 'moduleName' in release.spec && latest.labels?.status !== label)
      this.informer.observe(await this.#client.patch(this.#kind, latest, { metadata: { labels: { status: label } } }));
  }

  async #write(release: T, status: object, signal: AbortSignal): Promise<void> {
    const written = await writeStatus(this.#client, this.#kind, release, status, FIELD_MANAGER, signal);
    if (written) this.informer.observe(written);
  }
}
