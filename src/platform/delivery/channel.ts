/** Makes a module's releases from its channel. */
import { DECKHOUSE_API_VERSION } from '../../api/module.ts';
import type { ModuleDefinition } from '../../api/module-files.ts';
import { readDefinition } from '../modules/folder.ts';
import { channelTag, lookInto, readAnnouncement, type Announcement } from '../registry/metadata.ts';
import { Repository } from '../registry/repository.ts';
import { followChannel } from '../releases/channel.ts';
import { BY_CHANNEL, SUSPENDED_BY } from '../releases/ledger.ts';
import { MODULE_SOURCES, type ModuleSource } from './kinds.ts';
import type { View } from './view.ts';

interface Described extends Announcement {
  readonly digest: string;
  readonly definition: ModuleDefinition | undefined;
}

/** Of a module's release. */
export function metadataOf(
  module: string,
  version: string,
  { metadata: { name, uid } }: ModuleSource,
  labels: Readonly<Record<string, string>>,
): Parameters<View['ledger']['create']>[0]['metadata'] {
  return {
    name: `${module}-${version}`.toLowerCase(),
    labels: { module, source: name, ...labels },
    ownerReferences: [{ apiVersion: DECKHOUSE_API_VERSION, kind: MODULE_SOURCES.kind, name, uid }],
  };
}

export async function followModuleChannel(
  view: View,
  name: string,
  source: ModuleSource,
  workDir: string,
  signal: AbortSignal,
): Promise<void> {
  const { channel, stride, name: policy } = view.followingOf(name, source.metadata.name);
  const repository = Repository.open(view.accessTo(source), signal).child(`${name}/release`);
  const read = async (tag: string): Promise<Described> => {
    const image = await repository.image(tag);
    return lookInto(repository, image, workDir, async (dir) => ({
      ...(await readAnnouncement(dir)),
      digest: image.digest,
      definition: await readDefinition(dir),
    }));
  };
  const target = await read(channelTag(channel));
  const create = async (version: string): Promise<void> => {
    const { digest, definition, changelog, suspend } = version === target.version ? target : await read(version);
    const { weight, requirements: needs, update } = definition ?? {};
    const requirements = needs && { deckhouse: needs.deckhouse, kubernetes: needs.kubernetes, modules: needs.modules };
    const labels = { 'release-checksum': digest.slice(-32), 'modules.deckhouse.io/update-policy': policy ?? '' };
    await view.ledger.create({
      metadata: {
        ...metadataOf(name, version, source, labels),
        annotations: suspend ? { 'modules.deckhouse.io/suspended': 'true', [SUSPENDED_BY]: BY_CHANNEL } : undefined,
      },
      spec: { moduleName: name, version, weight, requirements, update, changelog },
    });
  };
  const [releases, current] = [view.releasesOf(name), view.deployedOf(name)?.spec.version];
  await followChannel(view.ledger, {
    releases,
    current,
    target,
    jumps: target.definition?.update?.versions,
    stride,
    repository,
    create,
  });
}
