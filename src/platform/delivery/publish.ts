/** Publishes a module's folder in the layout that a ModuleSource reads. */
import { channelTag } from '../registry/metadata.ts';
import { imageOf, readFolder } from '../registry/pack.ts';
import type { Repository } from '../registry/repository.ts';
import { unlessMissing } from '../registry/session.ts';
import { MODULE_LIMITS } from '../registry/unpack.ts';
import { invalid } from '../documents.ts';
import type { ModuleFolder } from '../modules/folder.ts';

export interface Publication {
  /** As `v1.2.3`. */
  readonly version: string;
  readonly channels: readonly string[];
  /** Replaces a version that has other contents. */
  readonly force: boolean;
  readonly onPush: (image: string, done: number, total: number) => void;
}

/** The channels and the catalogue move last, so that they never name what is not there. Gives the digest of the module's image. */
export async function publishModule(
  { name, dir }: ModuleFolder,
  root: Repository,
  { version, channels, force, onPush }: Publication,
): Promise<string> {
  const files = await readFolder(dir, (file) => /^images$|(^|\/)__pycache__$/.test(file));
  if (
    files.length > MODULE_LIMITS.files ||
    files.reduce((sum, { content }) => sum + content.length, 0) > MODULE_LIMITS.bytes
  )
    throw invalid(dir, `is over the limit of ${MODULE_LIMITS.files} files or ${MODULE_LIMITS.bytes >> 20} MiB`);
  const [module, releases] = [root.child(name), root.child(`${name}/release`)];
  const whole = imageOf(files);
  const earlier = force ? undefined : await module.manifest(version).catch(unlessMissing);
  if (earlier && earlier.digest !== whole.digest)
    throw invalid('error', `${module.title}:${version} has other contents: raise the version, or add --force`);
  const described = files.filter((file) => ['module.yaml', 'changelog.yaml'].includes(file.name));
  const release = imageOf([{ name: 'version.json', content: Buffer.from(JSON.stringify({ version })) }, ...described]);
  const pushes = [
    [whole, module, version],
    [release, releases, version],
    ...channels.map((channel) => [release, releases, channelTag(channel)] as const),
    [imageOf([{ name: 'name', content: Buffer.from(name) }]), root, name],
  ] as const;
  for (const [index, [image, repository, tag]] of pushes.entries()) {
    await image.push(repository, tag);
    onPush(`${repository.title}:${tag}`, index + 1, pushes.length);
  }
  return whole.digest;
}
