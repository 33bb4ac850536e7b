/** Helm's record of a release: one Secret for each revision. */
import { gunzipSync, gzipSync } from 'node:zlib';
import * as z from 'zod';
import type { Client } from '../../kube/client.ts';
import { SECRETS, secretText, type WithData } from '../../kube/kinds.ts';
import { listAll } from '../../kube/list-watch.ts';
import { CHECKSUM_LABEL, type ReleaseName } from './helm.ts';

const MAX_RECORD_BYTES = 128 * 1024 * 1024;

const record = z.looseObject({ manifest: z.string().default(''), info: z.looseObject({}) });

export interface Revision {
  readonly status: string;
  readonly checksum: string | undefined;
  readonly secret: WithData;
}

function recordOf({ secret }: Revision): z.infer<typeof record> {
  const packed = Buffer.from(secretText(secret, 'release'), 'base64');
  return record.parse(JSON.parse(gunzipSync(packed, { maxOutputLength: MAX_RECORD_BYTES }).toString()));
}

/** In whatever state they are, and the newest first. */
export async function revisionsOf(
  client: Client,
  { name, namespace }: ReleaseName,
  signal: AbortSignal,
): Promise<Revision[]> {
  const all = await listAll(client, SECRETS, { namespace, labelSelector: `owner=helm,name=${name}` }, signal);
  return all
    .sort((a, b) => Number(b.metadata.labels?.version) - Number(a.metadata.labels?.version))
    .map((secret) => ({
      secret,
      status: secret.metadata.labels?.status ?? '',
      checksum: secret.metadata.labels?.[CHECKSUM_LABEL],
    }));
}

/** It has none of the chart's Helm hooks. */
export function manifestOf(revision: Revision): string {
  return recordOf(revision).manifest;
}

/** Makes Helm able to go on from whatever was interrupted, or has failed. */
export async function recover(client: Client, revisions: readonly Revision[], signal: AbortSignal): Promise<void> {
  const [newest] = revisions;
  // Helm would take the next try for an upgrade, and never run the chart's install hooks.
  if (revisions.every(({ status }) => status === 'failed' || status === 'pending-install'))
    for (const { secret } of revisions) await client.delete(SECRETS, secret.metadata, {}, signal);
  else if (newest?.status.startsWith('pending-') || newest?.status === 'uninstalling')
    await markFailed(client, newest, signal);
}

/** Helm upgrades from a failed revision, and from no stuck one. A rollback would first put old objects back. */
async function markFailed(client: Client, revision: Revision, signal: AbortSignal): Promise<void> {
  const before = recordOf(revision);
  const info = { ...before.info, status: 'failed', description: `Interrupted while ${revision.status}` };
  const release = btoa(gzipSync(JSON.stringify({ ...before, info })).toString('base64'));
  const { metadata } = revision.secret;
  const patch = {
    metadata: { resourceVersion: metadata.resourceVersion, labels: { status: 'failed' } },
    data: { release },
  };
  await client.patch(SECRETS, metadata, patch, {}, signal);
}
