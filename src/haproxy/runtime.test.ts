import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { formatCommand } from './commands.ts';
import { RuntimeSocket } from './runtime.ts';

const say = (...words: string[]) => ({ words });

/** A peer that misbehaves on demand, as a real HAProxy cannot be made to. It sends replies a byte at a time. */
async function clientOf(replyTo: (line: string, socket: Socket) => string | undefined, patienceMs?: number) {
  const file = path.join(tmpdir(), `${randomUUID()}.sock`);
  const server = createServer(async (socket) => {
    socket.on('error', () => {});
    for await (const line of createInterface(socket)) {
      const reply = line === 'prompt' ? '' : replyTo(line, socket);
      for (const byte of reply === undefined ? '' : `${reply}\n> `) await nextTurn(socket.write(byte));
    }
  }).listen(file);
  await once(server, 'listening');
  const client = new RuntimeSocket(file, patienceMs);
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return client;
}

test('separators are escaped, and what cannot be is refused', () => {
  expect(formatCommand(say('add', 'map', 'a b;c\\d'))).toBe(String.raw`add map a\ b\;c\\d`);
  for (const word of ['a\nb', 'a\tb', '', '<<', 'a<<', '<<EOF']) expect(() => formatCommand(say('x', word))).toThrow();
});

test('pipelined replies reach their own commands, however they are split', async () => {
  const client = await clientOf((line) => (line === 'quiet' ? '' : `${line} > done\n`));
  expect(await Promise.all([client.send([say('a'), say('quiet')]), client.send([say('b')])])).toEqual([
    ['a > done', ''],
    ['b > done'],
  ]);
  await expect(client.run([say('quiet'), say('c')])).rejects.toThrow('HAProxy answered "c" with: c > done');
});

test('a connection that is cut fails its commands, and the next command opens another', async () => {
  const client = await clientOf((line, socket) => (line === 'cut' ? void socket.end() : 'fine'));
  await expect(client.send([say('a'), say('cut')])).rejects.toThrow('closed before the reply');
  expect(await client.send([say('a')])).toEqual(['fine']);
});

test('silence fails a command', async () => {
  const client = await clientOf(() => undefined, 50);
  await expect(client.send([say('a')])).rejects.toThrow('did not answer');
});
