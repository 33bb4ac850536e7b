/** Who may use the API. It can rewrite the host's routing, so the default is this host alone. */
import { createHash, timingSafeEqual } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { contains, parsePeerAddress, type Prefix } from '../../api/ip.ts';
import { messageOf } from '../../telemetry/errors.ts';

export interface AccessSettings {
  readonly token: string | undefined;
  readonly tokenFile: string | undefined;
  readonly allowFrom: readonly Prefix[];
}

export interface Refusal {
  readonly reason: 'origin' | 'token' | 'address';
  readonly status: 401 | 403;
  readonly message: string;
}

const LOOPBACK: readonly Prefix[] = [
  { address: 0x7f00_0000, length: 8 },
  { address: 1n, length: 128 },
];

/** The file is read each time, so that a Secret can be rotated. One that is empty or gone lets nobody in. */
export async function currentToken({ token, tokenFile }: AccessSettings): Promise<string | undefined> {
  if (tokenFile === undefined) return token;
  const text = await readFile(tokenFile, 'utf8').catch((error: unknown) => {
    throw new Error(`cannot read API_TOKEN_FILE: ${messageOf(error)}`);
  });
  if (text.trim() === '') throw new Error(`API_TOKEN_FILE ${tokenFile} is empty`);
  return text.trim();
}

function digest(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}

export async function checkAccess(
  { headers, socket }: IncomingMessage,
  settings: AccessSettings,
): Promise<Refusal | undefined> {
  // A page in a browser on this host could otherwise post to loopback.
  if (headers.origin !== undefined)
    return { reason: 'origin', status: 403, message: 'requests with an Origin header are refused' };
  const token = await currentToken(settings);
  if (token !== undefined) {
    const offered = /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
    if (timingSafeEqual(digest(offered), digest(token))) return undefined;
    return { reason: 'token', status: 401, message: "send the agent's token as Authorization: Bearer" };
  }
  const peer = parsePeerAddress(socket.remoteAddress ?? '');
  if (peer !== undefined && [...LOOPBACK, ...settings.allowFrom].some((prefix) => contains(prefix, peer)))
    return undefined;
  return {
    reason: 'address',
    status: 403,
    message: 'this address is not allowed: list it in API_ALLOW_FROM, or set API_TOKEN',
  };
}
