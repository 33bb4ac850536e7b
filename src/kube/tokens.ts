/** Asks the API server whether a bearer token may do one thing. */
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Client } from './client.ts';
import type { Kind } from './kind.ts';

type Answer = 'allowed' | 'unauthenticated' | 'forbidden';

export type ReviewToken = (token: string, signal: AbortSignal) => Promise<Answer>;

export interface Permission {
  /** As in a SubjectAccessReview. */
  readonly resourceAttributes: Readonly<Record<string, string>>;
  /** If set, the token must be meant for one of these, and not for the API server. */
  readonly audiences?: readonly string[];
}

const user = z.object({
  username: z.string().optional(),
  uid: z.string().optional(),
  groups: z.array(z.string()).optional(),
  extra: z.record(z.string(), z.array(z.string())).optional(),
});

function review<T>(group: string, kind: string, status: z.ZodType<T>): Kind<{ status: T }> {
  const plural = `${kind.toLowerCase()}s`;
  return { apiVersion: `${group}.k8s.io/v1`, kind, plural, namespaced: false, schema: z.object({ status }) };
}

const TOKEN_REVIEWS = review(
  'authentication',
  'TokenReview',
  z.object({ authenticated: z.boolean().optional(), user: user.optional() }),
);
const ACCESS_REVIEWS = review('authorization', 'SubjectAccessReview', z.object({ allowed: z.boolean() }));

const KEEP_MS: Readonly<Record<Answer, number>> = { allowed: 60_000, forbidden: 5000, unauthenticated: 5000 };
const MAX_KEPT = 256;

async function ask(
  client: Client,
  { resourceAttributes, audiences }: Permission,
  token: string,
  signal: AbortSignal,
): Promise<Answer> {
  const { status } = await client.create(TOKEN_REVIEWS, { metadata: {}, spec: { token, audiences } }, signal);
  if (!status.authenticated || !status.user) return 'unauthenticated';
  const { username, ...identity } = status.user;
  const spec = { user: username, ...identity, resourceAttributes };
  return (await client.create(ACCESS_REVIEWS, { metadata: {}, spec }, signal)).status.allowed ? 'allowed' : 'forbidden';
}

/** It rejects if the API server does not answer. */
export function tokenReviewer(client: Client, permission: Permission): ReviewToken {
  const kept = new Map<string, { readonly answer: Answer; readonly until: number }>();
  return async (token, signal) => {
    const key = createHash('sha256').update(token).digest('base64');
    const known = kept.get(key);
    if (known && known.until > performance.now()) return known.answer;
    const answer = await ask(client, permission, token, signal);
    kept.delete(key);
    kept.set(key, { answer, until: performance.now() + KEEP_MS[answer] });
    const [oldest] = kept.keys();
    if (oldest !== undefined && kept.size > MAX_KEPT) kept.delete(oldest);
    return answer;
  };
}
