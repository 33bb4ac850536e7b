/** Who may read /metrics, which names every tenant's routes and pods. */
import { timingSafeEqual } from 'node:crypto';
import type { ReviewToken } from '../../kube/tokens.ts';
import type { Reply } from '../../telemetry/http.ts';
import { digest } from '../../telemetry/inspection.ts';
import { readSource, readText } from '../files/follow.ts';
import type { Credential, StatsSettings } from '../settings.ts';

export type { ReviewToken };

const REVIEW_TIMEOUT_MS = 10_000;

/** A file is read each time, so that a Secret can be rotated. One that is empty or gone lets nobody in. */
async function valueOf(credential: Credential, what: string): Promise<string> {
  if ('text' in credential) return credential.text;
  const read = async (): Promise<string> => {
    const text = (await readText(credential.path)).trim();
    if (text === '') throw new Error('it is empty');
    return text;
  };
  return readSource({ what, place: credential.path, files: [], read });
}

/** `user:password` */
export async function currentLogin({ user, password }: NonNullable<StatsSettings['login']>): Promise<string> {
  return `${await valueOf(user, "the stats user's name")}:${await valueOf(password, 'the stats password')}`;
}

/** Gives the refusal, if there is one. Rejects if it cannot tell. */
export async function checkAccess(
  authorization: string,
  { login }: StatsSettings,
  reviewToken: ReviewToken | undefined,
): Promise<Reply | undefined> {
  if (!login && !reviewToken) {
    return { status: 403, body: 'nobody may read /metrics: set STATS_USERNAME and STATS_PASSWORD, or their _FILE\n' };
  }
  const [, scheme = '', offered = ''] = /^(\w+) +(\S+)$/.exec(authorization) ?? [];
  if (login && /^basic$/i.test(scheme)) {
    if (timingSafeEqual(digest(Buffer.from(offered, 'base64')), digest(await currentLogin(login)))) return undefined;
  } else if (reviewToken && /^bearer$/i.test(scheme)) {
    const verdict = await reviewToken(offered, AbortSignal.timeout(REVIEW_TIMEOUT_MS));
    if (verdict === 'allowed') return undefined;
    if (verdict === 'forbidden') {
      return { status: 403, body: 'this token may not get routers/metrics in route.openshift.io\n' };
    }
  }
  const ways = [login && 'the stats user and password', reviewToken && 'a bearer token'].filter(Boolean);
  const headers = { 'www-authenticate': `${login ? 'Basic' : 'Bearer'} realm="router"` };
  return { status: 401, body: `send ${ways.join(', or ')}\n`, headers };
}
