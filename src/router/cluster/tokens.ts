/** Asks the API server whether a bearer token may read the metrics. */
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { Client } from '../../kube/client.ts';
import type { Kind } from '../../kube/kind.ts';
import type { ReviewToken } from '../stats/server.ts';

type Answer = Awaited<ReturnType<ReviewToken>>;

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

async function ask(client: Client, token: string, signal: AbortSignal): Promise<Answer> {
  const { status } = await client.create(TOKEN_REVIEWS, { metadata: {}, spec: { token } }, signal);
  if (!status.authenticated || !status.user) return 'unauthenticated';
  const { username, ...identity } = status.user;
  const resourceAttributes = { verb: 'get', group: 'route.openshift.io', resource: 'routers', subresource: 'metrics' };
  const spec = { user: username, ...identity, resourceAttributes };
  return (await client.create(ACCESS_REVIEWS, { metadata: {}, spec }, signal)).status.allowed ? 'allowed' : 'forbidden';
}

/** It rejects if the API server does not answer. */
export function tokenReviewer(client: Client): ReviewToken {
  const kept = new Map<string, { readonly answer: Answer; readonly until: number }>();
  return async (token, signal) => {
    const key = createHash('sha256').update(token).digest('base64');
    const known = kept.get(key);
    if (known && known.until > performance.now()) return known.answer;
    const answer = await ask(client, token, signal);
    kept.delete(key);
    kept.set(key, { answer, until: performance.now() + KEEP_MS[answer] });
    const [oldest] = kept.keys();
    if (oldest !== undefined && kept.size > MAX_KEPT) kept.delete(oldest);
    return answer;
  };
}
