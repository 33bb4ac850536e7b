/** How `fairlead rollback` reaches the daemon that holds the lock: a socket that only the daemon's user can open. */
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';

const REQUEST = 'rollback';

const answerSchema = z.union([
  z.object({ error: z.string() }),
  z.object({ summary: z.string(), inForce: z.boolean(), result: z.looseObject({}) }),
]);

export type RollbackAnswer = Exclude<z.infer<typeof answerSchema>, { error: string }>;

/** A socket's path may have only 107 bytes, so it is reached through a descriptor of its folder. */
function socketIn(folder: number): string {
  return `/proc/self/fd/${folder}/socket`;
}

/** Returns how to stop. */
export async function serveControl(ownerFolder: string, rollBack: () => Promise<RollbackAnswer>): Promise<() => void> {
  mkdirSync(path.join(ownerFolder, 'control'), { recursive: true, mode: 0o700 });
  const folder = openSync(path.join(ownerFolder, 'control'), 'r');
  rmSync(socketIn(folder), { force: true });
  const server = createServer((client) => {
    client.unref().on('error', () => undefined);
    client.once('data', (request) => {
      const answer =
        String(request) === REQUEST ? rollBack() : Promise.reject(new Error('the daemon does not know this request'));
      void answer
        .catch((error: unknown) => ({ error: messageOf(error) }))
        .then((body) => client.end(JSON.stringify(body)));
    });
  });
  await once(server.listen(socketIn(folder)), 'listening');
  return () => void server.close(() => closeSync(folder));
}

/** Gives nothing if no daemon listens. */
export async function askDaemonToRollBack(ownerFolder: string): Promise<RollbackAnswer | undefined> {
  let client;
  try {
    const folder = openSync(path.join(ownerFolder, 'control'), 'r');
    client = connect(socketIn(folder));
    await once(client, 'connect').finally(() => closeSync(folder));
  } catch {
    return undefined;
  }
  client.write(REQUEST);
  const answer = answerSchema.parse(await json(client));
  if ('error' in answer) throw new Error(answer.error);
  return answer;
}
