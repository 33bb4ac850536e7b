import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { askDaemon, askDaemonToRollBack, serveControl } from './control.ts';

const DONE = { summary: 'done', inForce: true, result: {} };

function newFolder() {
  const folder = mkdtempSync(path.join(tmpdir(), 'control-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test('a daemon answers questions beside rollbacks', async () => {
  const folder = newFolder();
  expect(await askDaemon(folder, 'router', {})).toBeUndefined();
  const echo = (topic: string, question: unknown) => Promise.resolve(topic === 'request' ? { question } : null);
  onTestFinished(await serveControl(folder, () => Promise.resolve(DONE), echo));
  const question = { path: '/"\n'.repeat(4000) };
  expect(await askDaemon(folder, 'request', question)).toEqual({ question });
  expect(await askDaemon(folder, 'router', {})).toBeNull();
  expect(await askDaemonToRollBack(folder)).toEqual(DONE);
});

test('a daemon that knows only the bare word still rolls back, and is named as too old for questions', async () => {
  const folder = newFolder();
  mkdirSync(path.join(folder, 'control'));
  const unknown = { error: 'the daemon does not know this request' };
  const server = createServer((client) =>
    client.once('data', (request) => client.end(JSON.stringify(String(request) === 'rollback' ? DONE : unknown))),
  );
  onTestFinished(() => void server.close());
  await once(server.listen(path.join(folder, 'control/socket')), 'listening');
  expect(await askDaemonToRollBack(folder)).toEqual(DONE);
  await expect(askDaemon(folder, 'router', {})).rejects.toThrow('earlier release');
});
