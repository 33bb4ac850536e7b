/** Tells the operator's webhook of a release. */
import { once } from 'node:events';
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import type { PlatformSettings } from '../../api/platform-settings.ts';
import { basic } from '../registry/access.ts';

export type NotificationSettings = NonNullable<NonNullable<PlatformSettings['update']>['notification']>;

const [TRIES, FIRST_DELAY_MS, TIMEOUT_MS] = [5, 2000, 10_000];

/** Gives what went wrong. That never quotes the URL, whose path is often the secret. */
async function post(
  { webhook = '', tlsSkipVerify, auth }: NotificationSettings,
  body: object,
  signal: AbortSignal,
): Promise<string | undefined> {
  const authorization = auth?.bearerToken ? `Bearer ${auth.bearerToken}` : auth?.basic && basic(auth.basic);
  const headers = { 'content-type': 'application/json', ...(authorization && { authorization }) };
  try {
    const options = {
      method: 'POST',
      headers,
      rejectUnauthorized: !tlsSkipVerify,
      signal,
      timeout: TIMEOUT_MS,
      agent: false,
    };
    const sent = (webhook.startsWith('https') ? secureRequest : plainRequest)(webhook, options).end(
      JSON.stringify(body),
    );
    sent.on('timeout', () => sent.destroy(Object.assign(new Error(), { code: 'ETIMEDOUT' })));
    const [{ statusCode = 0 }] = (await once(sent, 'response').finally(() =>
      sent.on('error', () => undefined).destroy(),
    )) as [IncomingMessage];
    return statusCode >= 200 && statusCode < 300 ? undefined : `the webhook answered ${statusCode}`;
  } catch (error) {
    signal.throwIfAborted();
    return `the webhook gave no answer (${(error as NodeJS.ErrnoException).code ?? 'error'})`;
  }
}

/** Throws unless one of five tries is accepted. `onFailure` hears of each that is not. */
export async function notify(
  settings: NotificationSettings,
  body: object,
  onFailure: (problem: string) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  for (let tries = 1; settings.webhook; tries++) {
    const problem = await post(settings, body, signal);
    if (!problem) return;
    if (tries === TRIES) throw new Error(problem);
    await onFailure(problem);
    await sleep(FIRST_DELAY_MS * 2 ** (tries - 1), undefined, { signal });
  }
}
