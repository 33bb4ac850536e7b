/**
 * How a pod answers `trace` and `status`: `GET /inspect/TOPIC?question=JSON`. The API server's proxy passes no identity
 * on, so the caller shows the pod's UID, which it can know only if RBAC lets it read the pod.
 */
import { createHash, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { messageOf } from './errors.ts';
import type { Reply } from './http.ts';

export const INSPECT_PATH = '/inspect/';
export const POD_UID_HEADER = 'fairlead-pod-uid';

/** By topic. Each checks its question, and rejects with what the caller should read. */
export type Inspectors = Readonly<Record<string, (question: unknown) => Promise<object>>>;

export function digest(data: Buffer | string): Buffer {
  return createHash('sha256').update(data).digest();
}

export async function inspect(inspectors: Inspectors, topic: string, question: unknown): Promise<object> {
  const inspector = Object.hasOwn(inspectors, topic) ? inspectors[topic] : undefined;
  if (!inspector) throw new Error('it does not know this question: it may be from an earlier release');
  return inspector(question);
}

/** For a request whose path starts with `INSPECT_PATH`. With no `podUid`, nobody may ask. It never rejects. */
export async function inspectionReply(
  { method, url = '', headers }: IncomingMessage,
  podUid: string | undefined,
  inspectors: Inspectors,
): Promise<Reply> {
  const refusal = (status: number, message: string): Reply => ({ status, body: { message } });
  if (!podUid) return refusal(403, 'nobody may ask this pod: it has no variable POD_UID');
  if (!timingSafeEqual(digest(String(headers[POD_UID_HEADER])), digest(podUid)))
    return refusal(403, `send the pod's UID in the header ${POD_UID_HEADER}`);
  if (method !== 'GET') return refusal(405, 'use GET');
  try {
    const { pathname, searchParams } = new URL(url, 'http://pod');
    const question: unknown = JSON.parse(searchParams.get('question') ?? '{}');
    return { status: 200, body: await inspect(inspectors, pathname.slice(INSPECT_PATH.length), question) };
  } catch (error) {
    return refusal(422, messageOf(error));
  }
}
