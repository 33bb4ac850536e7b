/** The small images that describe a release: a channel's, or a version's own. */
import { mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { boolean, integer, U32_MAX } from '../../api/fields.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { parseChecked, readMapping, readSource } from '../documents.ts';
import type { JsonObject } from '../json.ts';
import { parseVersion } from '../releases/decide.ts';
import type { Manifest, Repository } from './repository.ts';
import { METADATA_LIMITS, unpackImage, type Limits } from './unpack.ts';

const canary = z.strictObject({
  enabled: boolean().nullish(),
  waves: integer(0, U32_MAX).nullish(),
  interval: z.string().nullish(),
});

const versionFile = z.strictObject({
  version: z.string().refine((text) => !!parseVersion(text), 'must be a version such as v1.2.3'),
  suspend: boolean().nullish(),
  requirements: z.record(z.string(), z.unknown()).nullish(),
  disruptions: z.record(z.string(), z.array(z.string())).nullish(),
  canary: z.record(z.string(), canary).nullish(),
});

export interface Announcement extends z.infer<typeof versionFile> {
  readonly changelog?: JsonObject;
}

/** `EarlyAccess` has the tag `early-access`. */
export function channelTag(channel: string): string {
  return channel.replace(/(?<=[a-z])(?=[A-Z])/g, '-').toLowerCase();
}

/** Unpacks the image for as long as `read` takes. */
export async function lookInto<T>(
  repository: Repository,
  image: Manifest,
  workDir: string,
  read: (dir: string) => Promise<T>,
  limits: Limits = METADATA_LIMITS,
): Promise<T> {
  const scratch = await mkdtemp(path.join(workDir, 'image-'));
  const dir = path.join(scratch, 'root');
  try {
    await unpackImage(repository, image, dir, limits);
    return await read(dir).catch((error: unknown) => {
      throw new Error(`${repository.title}: ${messageOf(error).replaceAll(`${dir}/`, '')}`, { cause: error });
    });
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** Its version has the form `v1.2.3`. */
export async function readAnnouncement(dir: string): Promise<Announcement> {
  const written = await readSource(path.join(dir, 'version.json'));
  if (!written) throw new Error('the image has no version.json');
  const data = parseChecked(written, versionFile);
  // A changelog that cannot be read holds no release back.
  const changelog = await readMapping(path.join(dir, 'changelog.yaml')).catch(() => undefined);
  return { ...data, version: `v${parseVersion(data.version)?.version ?? ''}`, changelog };
}
