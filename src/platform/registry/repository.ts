/** One repository of an OCI registry. All that it gives has been checked against its digest. */
import { createHash } from 'node:crypto';
import { Readable } from 'node:stream';
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';
import { parseJsonStream } from '../json.ts';
import { hostOf, type Access } from './access.ts';
import { readAll, RegistryError, Session, unlessMissing, type Request } from './session.ts';

export const OCI = 'application/vnd.oci.image';
const DOCKER = 'application/vnd.docker.distribution.manifest';
const ACCEPTED = [`${OCI}.manifest.v1+json`, `${OCI}.index.v1+json`, `${DOCKER}.v2+json`, `${DOCKER}.list.v2+json`];
const MAX_TAGS = 100_000;
const MAX_PAGES = 10_000;

export const DIGEST = /^sha256:[0-9a-f]{64}$/;
export const TAG = /^\w[\w.-]{0,127}$/;

const descriptor = z.object({
  mediaType: z.string().default(''),
  digest: z.string().regex(DIGEST),
  size: z.int().min(0),
  platform: z.object({ os: z.string(), architecture: z.string() }).optional(),
});
const contents = z.object({
  config: descriptor.optional(),
  layers: z.array(descriptor).nullish(),
  manifests: z.array(descriptor).optional(),
});
const tagList = z.object({ tags: z.array(z.string()).nullish() });
const imageConfig = z.object({ config: z.object({ Labels: z.record(z.string(), z.string()).nullish() }).nullish() });

export type Descriptor = z.infer<typeof descriptor>;

export interface Manifest extends z.infer<typeof contents> {
  readonly digest: string;
  readonly mediaType: string;
  readonly bytes: Buffer;
}

export function digestOf(bytes: Buffer): string {
  return `sha256:${createHash('sha256').update(bytes).digest('hex')}`;
}

export class Repository {
  /** With its host. */
  readonly title: string;
  readonly #session: Session;
  readonly #name: string;

  private constructor(session: Session, title: string) {
    this.title = title;
    this.#session = session;
    this.#name = title.slice(hostOf(title).length + 1);
  }

  static open(access: Access, signal: AbortSignal): Repository {
    return new Repository(new Session(access, signal), access.repo);
  }

  child(path: string): Repository {
    if (!/^([a-z0-9][a-z0-9._-]*(\/|$))*$/.test(path)) throw new Error(`${path} cannot be the name of a repository`);
    return path ? new Repository(this.#session, `${this.title}/${path}`) : this;
  }

  async tags(): Promise<string[]> {
    const tags = new Set<string>();
    let url: URL | undefined = new URL(this.#path('tags/list'), this.#session.origin);
    for (let pages = 0; url; pages++) {
      if (tags.size > MAX_TAGS || pages > MAX_PAGES)
        throw new Error(`${this.title} has over the limit of ${MAX_TAGS} tags`);
      const response = await this.#send(' (its tags)', { url });
      const page = tagList.safeParse(parseJsonStream((await readAll(response, 'a page of tags')).toString())?.[0]).data;
      if (!page) throw new Error(`${this.title}: the answer is no list of tags`);
      const known = tags.size;
      for (const tag of page.tags ?? []) tags.add(tag);
      const next: string | undefined = /<([^>]+)>\s*;\s*rel="?next/.exec(String(response.headers.link))?.[1];
      url = next && tags.size > known ? new URL(next, url) : undefined;
    }
    return [...tags].sort();
  }

  /** `reference` is a tag or a digest. It may be an index. */
  async manifest(reference: string): Promise<Manifest> {
    if (!TAG.test(reference) && !DIGEST.test(reference)) throw new Error(`${reference} is neither a tag nor a digest`);
    const response = await this.#send(`:${reference}`, {
      url: this.#path(`manifests/${reference}`),
      headers: { accept: ACCEPTED.join() },
    });
    const bytes = await readAll(response, 'the manifest');
    const [digest, claimed] = [
      digestOf(bytes),
      DIGEST.test(reference) ? reference : response.headers['docker-content-digest'],
    ];
    if (claimed && claimed !== digest)
      throw new Error(`${this.title}:${reference}: the manifest does not match its digest`);
    const { data } = contents.safeParse(parseJsonStream(bytes.toString())?.[0]);
    if (!data?.config && !data?.manifests) throw new Error(`${this.title}:${reference} is no OCI or Docker image`);
    return { ...data, digest, bytes, mediaType: response.headers['content-type'] ?? '' };
  }

  /** Of an index, the image for this machine, or else the first. It keeps the index's digest. */
  async image(reference: string): Promise<Manifest> {
    const manifest = await this.manifest(reference);
    const own = process.arch.replace('x64', 'amd64');
    const chosen =
      manifest.manifests?.find(({ platform }) => platform?.architecture === own) ?? manifest.manifests?.[0];
    return chosen ? { ...(await this.manifest(chosen.digest)), digest: manifest.digest } : manifest;
  }

  async labels({ config }: Manifest): Promise<Readonly<Record<string, string>>> {
    const text = config && (await readAll(this.blob(config), "the image's config")).toString();
    return imageConfig.safeParse(parseJsonStream(text ?? '')?.[0]).data?.config?.Labels ?? {};
  }

  /** It fails at its end if it was not what the descriptor says, so nothing may be used before that. */
  async *blob({ digest, size }: Pick<Descriptor, 'digest' | 'size'>): AsyncGenerator<Buffer> {
    const [response, hash] = [await this.openBlob(digest), createHash('sha256')];
    const layer = `${this.title}: the layer ${digest.slice(0, 19)}`;
    let read = 0;
    try {
      for await (const chunk of response as AsyncIterable<Buffer>) {
        if ((read += chunk.length) > size) break;
        hash.update(chunk);
        yield chunk;
      }
    } catch (error) {
      throw new Error(`${layer} is truncated: ${messageOf(error)}`, { cause: error });
    }
    if (read < size) throw new Error(`${layer} is truncated: it has ${read} of ${size} bytes`);
    if (read > size || `sha256:${hash.digest('hex')}` !== digest) throw new Error(`${layer} does not match its digest`);
  }

  /** Unchecked, for a proxy: its client checks. */
  openBlob(digest: string, method = 'GET'): ReturnType<Session['send']> {
    return this.#send(`@${digest}`, { method, url: this.#path(`blobs/${digest}`) });
  }

  async hasBlob(digest: string): Promise<boolean> {
    return !!(await this.openBlob(digest, 'HEAD').catch(unlessMissing))?.resume();
  }

  async putBlob(
    { digest, size }: Pick<Descriptor, 'digest' | 'size'>,
    open: () => Buffer | AsyncIterable<Buffer>,
  ): Promise<void> {
    if (await this.hasBlob(digest)) return;
    const begun = (
      await this.#send('', { method: 'POST', url: this.#path('blobs/uploads/'), body: Buffer.alloc(0) })
    ).resume();
    const url = new URL(begun.headers.location ?? '', this.#session.origin);
    url.searchParams.set('digest', digest);
    const [content, headers] = [open(), { 'content-type': 'application/octet-stream', 'content-length': String(size) }];
    const body = Buffer.isBuffer(content) ? content : Readable.from(content);
    (await this.#send('', { method: 'PUT', url, headers, body })).resume();
  }

  async putManifest(reference: string, { bytes, mediaType }: Pick<Manifest, 'bytes' | 'mediaType'>): Promise<void> {
    const headers = { 'content-type': mediaType };
    (
      await this.#send(`:${reference}`, {
        method: 'PUT',
        url: this.#path(`manifests/${reference}`),
        headers,
        body: bytes,
      })
    ).resume();
  }

  #path(rest: string): string {
    if (!this.#name) throw new Error(`the repository ${this.title} needs a path after its host`);
    return `/v2/${this.#name}/${rest}`;
  }

  #send(what: string, request: Omit<Request, 'name'>): ReturnType<Session['send']> {
    return this.#session.send({ ...request, name: this.#name }).catch((error: unknown) => {
      throw error instanceof RegistryError
        ? new RegistryError(error.status, `${this.title}${what}: ${error.message}`)
        : error;
    });
  }
}

/** With every image of an index. */
export async function copyImage(
  from: Repository,
  to: Repository,
  manifest: Manifest,
  reference: string,
): Promise<void> {
  for (const { digest } of manifest.manifests ?? []) await copyImage(from, to, await from.manifest(digest), digest);
  for (const blob of [manifest.config ?? [], manifest.layers ?? []].flat())
    await to.putBlob(blob, () => from.blob(blob));
  await to.putManifest(reference, manifest);
}
