/** From a channel to the release objects that lead up to it. */
import murmur from 'murmurhash3js-revisited';
import { parseDuration } from '../../api/duration.ts';
import type { Announcement } from '../registry/metadata.ts';
import type { Repository } from '../registry/repository.ts';
import { mayJump, parseVersion, steppingStones, type Release } from './decide.ts';
import type { ReleaseObject } from './kinds.ts';
import type { Ledger } from './ledger.ts';

export interface Following<T> {
  readonly releases: readonly T[];
  readonly current: string | undefined;
  /** What the channel has. */
  readonly target: Pick<Announcement, 'version' | 'suspend'>;
  readonly jumps?: Release['jumps'];
  readonly stride?: number;
  /** Has a tag for each version. */
  readonly repository: Repository;
  readonly create: (version: string) => Promise<void>;
}

/** How long this cluster's canary wave waits. */
export function canaryDelayMs({ version, canary }: Announcement, channelTag: string, clusterUuid: string): number {
  const { enabled, waves, interval } = canary?.[channelTag] ?? {};
  if (!enabled || !waves || !interval) return 0;
  const hash = BigInt(`0x${murmur.x64.hash128(Buffer.from(clusterUuid + version)).slice(0, 16)}`);
  // Go writes a duration as a text, or as nanoseconds.
  return (
    Number(hash % BigInt(waves)) * (/^\d+$/.test(interval) ? Number(interval) / 1e6 : (parseDuration(interval) ?? 0))
  );
}

/** Rejects if a minor version on the way is missing. The channel's own release then says what it waits for. */
export async function followChannel<T extends ReleaseObject>(
  ledger: Ledger<T>,
  following: Following<T>,
): Promise<void> {
  const { releases, target, jumps, stride = 1, repository, create } = following;
  const [current, wanted] = [parseVersion(following.current), parseVersion(target.version)];
  if (!wanted) return;
  const orderOf = ({ spec }: T): number | undefined => parseVersion(spec.version)?.compare(wanted);
  // These go first: one would be due again as soon as the release that has taken its place is gone.
  const isAhead = ({ spec }: T): boolean => !current || parseVersion(spec.version)?.compare(current) === 1;
  for (const release of releases)
    if (orderOf(release) === 1 && release.status?.phase === 'Skipped' && isAhead(release)) await ledger.delete(release);
  for (const release of releases) {
    if (orderOf(release) === 1 && release.status?.phase === 'Pending' && !ledger.trialOf(release))
      await ledger.delete(release);
    if (orderOf(release) === 0 && release.status?.phase !== 'Deployed')
      await ledger.followSuspension(release, !!target.suspend);
  }
  if (current && wanted.compare(current) <= 0) return;
  const ensure = async (version: string): Promise<void> => {
    if (!releases.some(({ spec }) => parseVersion(spec.version)?.compare(version) === 0)) await create(version);
  };
  try {
    const isFar = current && (wanted.major !== current.major || wanted.minor > current.minor + stride);
    if (isFar && !mayJump(jumps, wanted, current))
      for (const version of steppingStones(await repository.tags(), current, wanted)) await ensure(version);
  } finally {
    await ensure(target.version);
  }
}
