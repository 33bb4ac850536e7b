/** The one release engine: from releases, a policy and the time to what each release is, and does next. Pure. */
import semver, { type SemVer } from 'semver';
import type { UpdateWindow } from '../../api/platform-settings.ts';
import type { ReleasePhase } from '../../api/release.ts';
import { nextInWindow } from './windows.ts';

export interface Release {
  readonly name: string;
  readonly version: string;
  readonly phase?: ReleasePhase;
  readonly applyAfter?: number;
  readonly approved?: boolean;
  readonly applyNow?: boolean;
  readonly force?: boolean;
  readonly notified?: boolean;
  /** Why it is suspended, if it is. */
  readonly suspension?: string;
  /** Those that have not been approved. */
  readonly disruptions?: readonly string[];
  /** A requirement that is not met. */
  readonly unmet?: string;
  readonly jumps?: readonly { readonly from: string; readonly to: string }[];
}

export interface Policy {
  readonly mode: 'Auto' | 'AutoPatch' | 'Manual' | 'Ignore';
  readonly windows?: readonly UpdateWindow[];
  readonly asksForDisruptions?: boolean;
  readonly notification?: { readonly ofPatches: boolean; readonly leadMs: number };
  /** How many minor versions one step may take. */
  readonly stride?: number;
  /** What the names of its annotations start with. */
  readonly prefix: string;
}

export interface Situation {
  /** The version that runs. With none, the highest release is a first install. */
  readonly current?: string;
  /** Why nothing may be deployed now. */
  readonly hold?: string;
  readonly now: number;
}

export interface Outcome {
  readonly phase: ReleasePhase;
  readonly message: string;
  readonly approved: boolean;
}

export type Action =
  | { readonly type: 'deploy'; readonly name: string }
  | { readonly type: 'notify'; readonly name: string; readonly applyAfter?: number; readonly applyTime: number }
  | { readonly type: 'wait'; readonly name: string; readonly until?: number };

export interface Decision {
  readonly outcomes: ReadonlyMap<string, Outcome>;
  /** For the release whose turn it is. It stays Pending here: once it runs, it is `current`. */
  readonly action?: Action;
  /** The finished releases past those that are kept. */
  readonly surplus: readonly string[];
}

type Known = Release & { readonly number: SemVer };

const FINISHED_KEPT = 10;

export function parseVersion(version: string | undefined): SemVer | undefined {
  return semver.parse(version?.trim().replace(/^V/, 'v')) ?? undefined;
}

function isSameMinor(a: SemVer, b: SemVer): boolean {
  return a.major === b.major && a.minor === b.minor;
}

function at(time: number): string {
  return `${new Date(time).toISOString().slice(0, 19).replace('T', ' ').replace(/:00$/, '')} UTC`;
}

/** Whether one of a release's own rules lets it follow `current` directly. */
export function mayJump(jumps: Release['jumps'] = [], number: SemVer, current: SemVer): boolean {
  return jumps.some(({ from, to }) => {
    const [low, high] = [semver.coerce(from), semver.coerce(to)];
    return !!low && !!high && isSameMinor(high, number) && semver.gte(current, low);
  });
}

/** Why the release cannot follow the current one, if it cannot. */
function gapBefore({ number, jumps }: Known, current: SemVer, stride = 1): string | undefined {
  if (mayJump(jumps, number, current)) return undefined;
  if (number.major === current.major && number.minor <= current.minor + stride) return undefined;
  if (current.major === 0 && number.major === 1 && number.minor === 0) return undefined;
  const rule = number.major === current.major ? 'a minor version may not be skipped' : 'this is a new major version';
  return `Waits for a release between v${current.version} and this one: ${rule}`;
}

/** Of the release whose turn it is, and whose requirements are met. */
function turnOf(release: Known, current: SemVer, policy: Policy, now: number): { action: Action; message: string } {
  const { name, number, approved, applyAfter = now, disruptions = [] } = release;
  const { mode, windows = [], notification, prefix } = policy;
  const wait = (message: string, until?: number): ReturnType<typeof turnOf> => ({
    action: { type: 'wait', name, until },
    message,
  });
  const isPatch = isSameMinor(number, current);
  const isByHand = mode === 'Manual' || (mode === 'AutoPatch' && !isPatch);
  const dueAfter = (time: number): number => (mode === 'Manual' ? now : isByHand ? time : nextInWindow(windows, time));

  if (notification && !release.applyNow && !release.notified && (notification.ofPatches || !isPatch)) {
    const earliest = Math.max(applyAfter, now + notification.leadMs);
    const moved = earliest > Math.max(applyAfter, now) ? earliest : undefined;
    const action = {
      type: 'notify',
      name,
      applyAfter: moved,
      applyTime: Math.max(earliest, dueAfter(earliest)),
    } as const;
    return { action, message: 'Waits for its notification to be accepted' };
  }
  if (policy.asksForDisruptions && disruptions.length > 0)
    return wait(
      `Waits for approval of its disruptions (${disruptions.join(', ')}): annotate it with ${prefix}disruption-approved=true`,
    );
  const due = release.applyNow ? now : dueAfter(Math.max(applyAfter, now));
  if (isByHand && !approved && !release.applyNow) {
    const [what, also] = [isPatch ? 'patch' : 'minor version', due > now ? `, and then until ${at(due)}` : ''];
    return wait(
      `Waits for approval, as a ${what} does in the mode ${mode}${also}: annotate it with ${prefix}approved=true`,
      due > now ? due : undefined,
    );
  }
  if (due <= now) return { action: { type: 'deploy', name }, message: 'Is being deployed' };
  return wait(
    due > applyAfter
      ? `Waits for the update window, until ${at(due)}`
      : `Is postponed until ${at(due)}, by its applyAfter`,
    due,
  );
}

/** Undefined for one that may still be deployed. */
function settledAs(
  release: Known,
  current: SemVer | undefined,
  isFirstOfVersion: boolean,
): [ReleasePhase, string] | undefined {
  const { number, phase, suspension } = release;
  const order = current ? number.compare(current) : 1;
  if (order === 0 && isFirstOfVersion) return ['Deployed', ''];
  if (order > 0) return suspension ? ['Suspended', suspension] : undefined;
  return phase === 'Superseded' || phase === 'Deployed'
    ? ['Superseded', '']
    : ['Skipped', 'A later release is deployed'];
}

/** The releases that a later one makes needless, each with that one. */
function passedOver(open: readonly Known[], current: SemVer | undefined): Map<Known, Known> {
  const replaces = (later: Known, each: Known): boolean =>
    !!later.force ||
    (!each.force &&
      (!current || isSameMinor(later.number, each.number) || mayJump(later.jumps, later.number, current)));
  return new Map(
    open.flatMap((each, index) => {
      const later = open.slice(index + 1).findLast((other) => replaces(other, each));
      return later ? [[each, later] as const] : [];
    }),
  );
}

export function decideReleases(releases: readonly Release[], policy: Policy, situation: Situation): Decision {
  const current = parseVersion(situation.current);
  const outcomes = new Map<string, Outcome>();
  const set = (
    { name, number, approved }: Release & { number?: SemVer },
    phase: ReleasePhase,
    message: string,
  ): void => {
    const needsNone =
      policy.mode === 'Auto' || (policy.mode === 'AutoPatch' && !!number && !!current && isSameMinor(number, current));
    outcomes.set(name, {
      phase,
      message,
      approved: !!approved || needsNone || phase === 'Deployed' || phase === 'Superseded',
    });
  };
  const known = releases.flatMap((release) => {
    const number = parseVersion(release.version);
    if (!number) set(release, 'Suspended', 'spec.version must be a version such as v1.2.3');
    return number ? [{ ...release, number }] : [];
  });
  const rank = ({ phase }: Release): number => Number(phase !== 'Deployed');
  known.sort((a, b) => a.number.compare(b.number) || rank(a) - rank(b) || (a.name < b.name ? -1 : 1));

  const open = known.filter((release, index) => {
    const settled = settledAs(release, current, known[index - 1]?.number.compare(release.number) !== 0);
    if (settled) set(release, ...settled);
    return !settled;
  });
  const passed = passedOver(open, current);
  for (const [release, later] of passed) set(release, 'Skipped', `${later.name} takes its place`);
  const [next, ...behind] = open.filter((release) => !passed.has(release));
  for (const release of behind) set(release, 'Pending', `Waits for ${next?.name ?? ''} to be deployed first`);

  let action: Action | undefined;
  if (next) {
    const ignored = policy.mode === 'Ignore' ? "Waits for its policy's mode to be another than Ignore" : undefined;
    const unmet = next.unmet && `Waits for its requirements: ${next.unmet}`;
    const obstacle =
      situation.hold ??
      (next.force ? undefined : (ignored ?? (current && gapBefore(next, current, policy.stride)) ?? unmet));
    const turn = obstacle || next.force || !current ? undefined : turnOf(next, current, policy, situation.now);
    action = turn?.action ?? { type: obstacle ? 'wait' : 'deploy', name: next.name };
    set(next, 'Pending', obstacle ?? turn?.message ?? 'Is being deployed');
  }
  const isFinished = ({ name, number }: Known): boolean =>
    !!current && number.compare(current) < 0 && outcomes.get(name)?.phase !== 'Deployed';
  return {
    outcomes,
    action,
    surplus: known
      .filter(isFinished)
      .slice(0, -FINISHED_KEPT)
      .map(({ name }) => name),
  };
}

/** The highest patch of each minor version between two versions. Throws if a minor version has no tag. */
export function steppingStones(tags: readonly string[], current: SemVer, target: SemVer): string[] {
  const highest = new Map<string, SemVer>();
  const numbers = tags.flatMap((tag) => (tag.startsWith('v') ? (parseVersion(tag) ?? []) : []));
  for (const number of numbers.sort(semver.compare)) {
    const isBetween = number.compare(current) > 0 && number.compare(target) < 0 && number.prerelease.length === 0;
    if (isBetween && !isSameMinor(number, current) && !isSameMinor(number, target))
      highest.set(`${number.major}.${number.minor}`, number);
  }
  let before = current;
  for (const number of [...highest.values(), target]) {
    const [major, minor] = number.major === before.major ? [before.major, before.minor + 1] : [before.major + 1, 0];
    if (!isSameMinor(number, before) && (number.major !== major || number.minor !== minor))
      throw new Error(`the registry has no release of v${major}.${minor}, which v${target.version} must follow`);
    before = number;
  }
  return [...highest.values()].map(({ version }) => `v${version}`);
}
