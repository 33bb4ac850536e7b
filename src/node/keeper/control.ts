/** How commands reach the daemon that holds the lock: a socket that only the daemon's user can open. */
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';

/** A request is this bare word, or a question as one line of JSON. */
const ROLLBACK = 'rollback';
/** A daemon from before the questions answers each with these very words. */
const UNKNOWN = 'the daemon does not know this request';
const MAX_REQUEST_LENGTH = 65_536;
/** Longer than a router waits for HAProxy, so that the router's own reason comes through. */
const PATIENCE_MS = 25_000;

const failure = z.object({ error: z.string() });
const rolledBack = z.object({ summary: z.string(), inForce: z.boolean(), result: z.looseObject({}) });
const asking = z.object({ topic: z.string(), question: z.unknown() });
const answered = z.object({ answer: z.looseObject({}).nullable() });

export type RollbackAnswer = z.infer<typeof rolledBack>;

/** Gives null if the daemon runs no router. */
export type Answerer = (topic: string, question: unknown) => Promise<object | null>;

/** A socket's path may have only 107 bytes, so it is reached through a descriptor of its folder. */
function socketIn(folder: number): string {
  return `/proc/self/fd/${folder}/socket`;
}

function requestOn(client: Socket): Promise<string> {
  let text = '';
  return new Promise((resolve) => {
    client.setEncoding('utf8').on('data', function collect(chunk: string) {
      text += chunk;
      if (text.startsWith('{') && !text.endsWith('\n') && text.length < MAX_REQUEST_LENGTH) return;
      client.off('data', collect);
      resolve(text);
    });
  });
}

/** Returns how to stop. */
export async function serveControl(
  ownerFolder: string,
  rollBack: () => Promise<RollbackAnswer>,
  answer: Answerer = () => Promise.resolve(null),
): Promise<() => void> {
  mkdirSync(path.join(ownerFolder, 'control'), { recursive: true, mode: 0o700 });
  const folder = openSync(path.join(ownerFolder, 'control'), 'r');
  rmSync(socketIn(folder), { force: true });
  const replyTo = async (request: string): Promise<object> => {
    if (request === ROLLBACK) return rollBack();
    const asked = request.startsWith('{') ? asking.safeParse(JSON.parse(request)).data : undefined;
    if (!asked) throw new Error(UNKNOWN);
    return { answer: await answer(asked.topic, asked.question) };
  };
  const server = createServer((client) => {
    client.unref().on('error', () => undefined);
    void requestOn(client)
      .then(replyTo)
      .catch((error: unknown) => ({ error: messageOf(error) }))
      .then((body) => client.end(JSON.stringify(body)));
  });
  await once(server.listen(socketIn(folder)), 'listening');
  return () => void server.close(() => closeSync(folder));
}

async function reach(ownerFolder: string): Promise<Socket> {
  const folder = openSync(path.join(ownerFolder, 'control'), 'r');
  const client = connect(socketIn(folder));
  await once(client, 'connect').finally(() => closeSync(folder));
  return client;
}

/** Gives nothing if no daemon listens. */
export async function askDaemonToRollBack(ownerFolder: string): Promise<RollbackAnswer | undefined> {
  const client = await reach(ownerFolder).catch(() => undefined);
  if (!client) return undefined;
  client.write(ROLLBACK);
  const reply = z.union([failure, rolledBack]).parse(await json(client));
  if ('error' in reply) throw new Error(reply.error);
  return reply;
}

/** Gives undefined if no daemon listens, and null if it runs no router. */
export async function askDaemon(ownerFolder: string, topic: string, question: object): Promise<unknown> {
  const cannot = (why: string, cause?: unknown): Error => new Error(`cannot ask the daemon: ${why}`, { cause });
  const client = await reach(ownerFolder).catch((error: unknown) => {
    const code = error instanceof Error && 'code' in error ? error.code : undefined;
    if (code === 'ENOENT' || code === 'ECONNREFUSED') return undefined;
    const denied = `only its own user may open its socket in ${ownerFolder}; try sudo`;
    throw cannot(code === 'EACCES' ? denied : messageOf(error), error);
  });
  if (!client) return undefined;
  client.setTimeout(PATIENCE_MS, () => client.destroy(new Error(`it was silent for ${PATIENCE_MS / 1000} s`)));
  client.write(`${JSON.stringify({ topic, question })}\n`);
  const body = await json(client).catch((error: unknown) => {
    throw cannot(error instanceof SyntaxError ? 'it closed the connection with no answer' : messageOf(error), error);
  });
  const reply = z.union([failure, answered]).parse(body);
  if ('answer' in reply) return reply.answer;
  throw cannot(reply.error === UNKNOWN ? 'it is from an earlier release; restart it with this one' : reply.error);
}
