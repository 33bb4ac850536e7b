/** HTTP to a registry: its logins, its tokens and its redirects. */
import { once } from 'node:events';
import { request as plainRequest, type IncomingMessage } from 'node:http';
import { request as secureRequest } from 'node:https';
import { isIP } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { rootCertificates } from 'node:tls';
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';
import { parseJsonStream } from '../json.ts';
import { basic, hostOf, type Access } from './access.ts';

export interface Request {
  readonly method?: string;
  readonly url: string | URL;
  /** Of the repository, for a token. */
  readonly name: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** A stream cannot be sent again, so a request before it must have logged in. */
  readonly body?: Buffer | Readable;
}

/** `status` is 0 if no answer came. */
export class RegistryError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

const SILENCE_MS = 30_000;
const MAX_REDIRECTS = 5;
const MAX_ANSWER_BYTES = 4 * 1024 * 1024;

const grant = z.object({ token: z.string().optional(), access_token: z.string().optional() });
const refusal = z.object({ errors: z.array(z.object({ message: z.string() })) });

export function unlessMissing(error: unknown): undefined {
  if (error instanceof RegistryError && error.status === 404) return undefined;
  throw error;
}

export async function readAll(stream: AsyncIterable<Buffer>, what: string, limit = MAX_ANSWER_BYTES): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream) {
    if ((size += chunk.length) > limit) throw new Error(`${what} is over the limit of ${limit >> 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

async function jsonOf(response: IncomingMessage): Promise<unknown> {
  return parseJsonStream((await readAll(response, "the registry's answer")).toString())?.[0];
}

export class Session {
  readonly origin: string;
  readonly #access: Access;
  readonly #signal: AbortSignal;
  /** The header Authorization, by repository. */
  readonly #passes = new Map<string, string>();

  constructor(access: Access, signal: AbortSignal) {
    this.origin = new URL(`${access.isPlain ? 'http' : 'https'}://${hostOf(access.repo)}`).origin;
    this.#access = access;
    this.#signal = signal;
  }

  /** Gives a response with a status below 300, and otherwise throws a RegistryError. */
  async send(request: Request): Promise<IncomingMessage> {
    let url = new URL(request.url, this.origin);
    let hasLoggedIn = request.body instanceof Readable;
    for (let redirects = 0; ;) {
      // Blobs are often kept elsewhere, and that place must not get the login.
      const authorization = url.origin === this.origin ? this.#passes.get(request.name) : undefined;
      const response = await this.#exchange(url, {
        ...request,
        headers: { ...request.headers, ...(authorization && { authorization }) },
      });
      const { statusCode: status = 0, headers } = response;
      if (status < 300) return response;
      const said = refusal.safeParse(await jsonOf(response).catch(() => undefined)).data?.errors[0]?.message;
      if (status < 400 && headers.location && !request.body && redirects++ < MAX_REDIRECTS)
        url = new URL(headers.location, url);
      else if (
        status === 401 &&
        !hasLoggedIn &&
        url.origin === this.origin &&
        (await this.#logIn(request, headers['www-authenticate']))
      )
        hasLoggedIn = true;
      else throw this.#refused(status, url, said);
    }
  }

  #refused(status: number, { host }: URL, said?: string): RegistryError {
    const hint = this.#access.login ? ': check the login' : `: there is no login for ${hostOf(this.#access.repo)}`;
    return new RegistryError(
      status,
      `${host} answered ${status}${said ? ` (${said.slice(0, 200)})` : ''}${[401, 403].includes(status) ? hint : ''}`,
    );
  }

  async #logIn({ name, method = 'GET' }: Request, challenge = ''): Promise<boolean> {
    const { login, isPlain } = this.#access;
    if (!/^bearer /i.test(challenge)) return !!(login && this.#passes.set(name, basic(login)));
    const field = (key: string): string =>
      new RegExp(`\\b${key}=(?:"([^"]*)"|([^,\\s]*))`, 'i').exec(challenge)?.slice(1).join('') ?? '';
    const url = new URL(field('realm'), this.origin);
    if (login && !isPlain && url.protocol !== 'https:')
      throw new RegistryError(401, `${url.host} asks for the login without TLS`);
    if (field('service')) url.searchParams.set('service', field('service'));
    url.searchParams.set('scope', `repository:${name}:${['GET', 'HEAD'].includes(method) ? 'pull' : 'pull,push'}`);
    const response = await this.#exchange(url, { headers: login && { authorization: basic(login) } });
    const { token, access_token: other } = grant.safeParse(await jsonOf(response)).data ?? {};
    if (!token && !other)
      throw this.#refused(response.statusCode === 200 ? 401 : (response.statusCode ?? 0), url, 'no token');
    return !!this.#passes.set(name, `Bearer ${token || (other ?? '')}`);
  }

  async #exchange(url: URL, { method, headers, body }: Partial<Request>): Promise<IncomingMessage> {
    const { ca, via } = this.#access;
    const target = new URL(url);
    if (via && url.origin === this.origin) target.host = via;
    const sent = (url.protocol === 'https:' ? secureRequest : plainRequest)(target, {
      method,
      headers: { ...headers, host: url.host, 'user-agent': 'fairlead' },
      ...(via && !isIP(url.hostname) && { servername: url.hostname }),
      // A token server or a blob store may have a public certificate.
      ...(ca && { ca: url.origin === this.origin && via ? ca : [ca, ...rootCertificates] }),
      signal: this.#signal,
      timeout: SILENCE_MS,
    });
    sent.on('timeout', () => sent.destroy(new Error(`it was silent for ${SILENCE_MS / 1000} s`)));
    // After the response has begun, reading it reports the error.
    sent.on('error', () => undefined);
    try {
      const sending = body instanceof Readable ? pipeline(body, sent) : sent.end(body);
      const [[response]] = (await Promise.all([once(sent, 'response'), sending])) as [[IncomingMessage], unknown];
      return response;
    } catch (error) {
      this.#signal.throwIfAborted();
      throw new RegistryError(0, `no answer from ${url.host}: ${messageOf(error)}`);
    }
  }
}
