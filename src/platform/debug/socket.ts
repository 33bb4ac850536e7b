/** The leader's Unix socket. Only its user can open the folder, so the socket asks for no token. */
import { once } from 'node:events';
import { mkdir, open, rm } from 'node:fs/promises';
import { createServer, get, type IncomingMessage, type RequestListener } from 'node:http';
import path from 'node:path';
import { text } from 'node:stream/consumers';

export function platformDir(stateDir: string): string {
  return path.join(stateDir, 'platform');
}

/** A socket's path may have only 107 bytes, so it is reached through a descriptor of its folder. */
function socketIn({ fd }: { readonly fd: number }): string {
  return `/proc/self/fd/${fd}/debug.sock`;
}

/** Gives how to stop. */
export async function serveSocket(stateDir: string, listener: RequestListener): Promise<() => void> {
  await mkdir(platformDir(stateDir), { recursive: true, mode: 0o700 });
  const folder = await open(platformDir(stateDir));
  await rm(socketIn(folder), { force: true });
  const server = createServer(listener);
  await once(server.listen(socketIn(folder)), 'listening');
  return () => server.close(() => void folder.close()).closeAllConnections();
}

/** Undefined if no leader listens there for this user. */
export async function askSocket(stateDir: string, page: string): Promise<{ status: number; body: string } | undefined> {
  const folder = await open(platformDir(stateDir)).catch(() => undefined);
  if (!folder) return undefined;
  const asked = once(get({ socketPath: socketIn(folder), path: page, agent: false }), 'response');
  const [response] = (await asked.catch(() => []).finally(() => folder.close())) as [IncomingMessage?];
  return response && { status: response.statusCode ?? 500, body: await text(response) };
}
