/** Polls the platform's release channel. */
import { CORE_MODULE, GLOBAL } from '../../api/module.ts';
import { timestamp } from '../../kube/status.ts';
import { channelTag, lookInto, readAnnouncement, type Announcement } from '../registry/metadata.ts';
import type { Repository } from '../registry/repository.ts';
import { unlessMissing } from '../registry/session.ts';
import { canaryDelayMs, followChannel } from './channel.ts';
import { parseVersion } from './decide.ts';
import type { PlatformRelease } from './kinds.ts';
import { BY_CHANNEL, SUSPENDED_BY, type Ledger } from './ledger.ts';

export interface Poll {
  readonly root: Repository;
  readonly channel: string;
  readonly current: string;
  readonly clusterUuid: string;
  readonly enabledModules: readonly string[];
  readonly workDir: string;
}

export const OWN_LABEL = 'app.kubernetes.io/name';
/** On a release whose image has been found to be Fairlead's. */
export const FROM_CHANNEL = 'fairlead.io/channel';

export function foreignImage(title: string): Error {
  return new Error(`${title} is not Fairlead's: it lacks the label ${OWN_LABEL}=fairlead`);
}

/** Undefined if there is no such image. */
export async function isOwnImage(repository: Repository, tag: string): Promise<boolean | undefined> {
  const image = await repository.image(tag).catch(unlessMissing);
  return image && (await repository.labels(image))[OWN_LABEL] === 'fairlead';
}

function specOf(announced: Announcement, { enabledModules }: Poll, delayMs: number): PlatformRelease['spec'] {
  const { version, requirements, disruptions, changelog = {} } = announced;
  const number = parseVersion(version);
  const isOfUse = ([name]: [string, unknown]): boolean => [GLOBAL, CORE_MODULE, ...enabledModules].includes(name);
  return {
    version,
    applyAfter: delayMs > 0 ? timestamp(new Date(Date.now() + delayMs)) : undefined,
    requirements: Object.fromEntries(Object.entries(requirements ?? {}).map(([key, value]) => [key, String(value)])),
    disruptions: number && disruptions?.[`${number.major}.${number.minor}`],
    changelog: Object.fromEntries(Object.entries(changelog).filter(isOfUse)),
  };
}

export async function pollPlatformChannel(ledger: Ledger<PlatformRelease>, poll: Poll): Promise<void> {
  const { root, current, clusterUuid, workDir } = poll;
  const [repository, channel] = [root.child('release-channel'), channelTag(poll.channel)];
  const read = async (tag: string): Promise<Announcement> => {
    const image = await repository.image(tag);
    const announced = await lookInto(repository, image, workDir, readAnnouncement);
    const isOwn =
      (await repository.labels(image))[OWN_LABEL] === 'fairlead' || (await isOwnImage(root, announced.version));
    if (!isOwn) throw foreignImage(`${repository.title}:${tag}`);
    return announced;
  };
  const target = await read(channel);
  const create = async (version: string): Promise<void> => {
    const announced = version === target.version ? target : { ...(await read(version)), version };
    const suspension = announced.suspend && { 'release.deckhouse.io/suspended': 'true', [SUSPENDED_BY]: BY_CHANNEL };
    const metadata = { name: version.toLowerCase(), annotations: { [FROM_CHANNEL]: channel, ...suspension } };
    await ledger.create({ metadata, spec: specOf(announced, poll, canaryDelayMs(announced, channel, clusterUuid)) });
  };
  await followChannel(ledger, { releases: ledger.informer.list(), current, target, repository, create });
}
