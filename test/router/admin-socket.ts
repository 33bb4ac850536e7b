/** HAProxy's runtime socket, for a test that looks in or makes it fail. */
import { once } from 'node:events';
import { readdirSync, renameSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { RuntimeSocket } from '../../src/haproxy/runtime.ts';

export function socketsOf({ host }) {
  const files = readdirSync(host.stateDir, { recursive: true }) as string[];
  return files.filter((file) => /admin-\w+\.sock$/.test(file)).map((file) => path.join(host.stateDir, file));
}

export const socketOf = (site) => socketsOf(site)[0];

export async function ask(site, line: string, file = socketOf(site)) {
  const runtime = new RuntimeSocket(file);
  return (await runtime.send([{ words: line.split(' ') }]).finally(() => runtime.close()))[0];
}

/**
 * Stands between Fairlead and HAProxy until the next commands that add to a map. At the share `at` of their bytes it
 * cuts the connection, or spoils that one command.
 */
export async function sabotage(site, fault: 'cut' | 'refuse', at: number) {
  const file = socketOf(site);
  const [real, relay] = [`${file}.real`, `${file}.relay`];
  let armed = true;
  const server = createServer((client) => {
    const upstream = connect(armed ? real : file);
    upstream.on('error', () => client.destroy()).pipe(client);
    client.on('error', () => {}).on('close', () => upstream.end());
    client.setEncoding('latin1').on('data', (text: string) => {
      if (!armed || !text.includes('add map')) return upstream.write(text, 'latin1');
      armed = false;
      // A successor needs the real one, to be given the listening sockets.
      renameSync(real, file);
      if (fault === 'cut') {
        upstream
          .unpipe()
          .resume()
          .end(text.slice(0, at * text.length), 'latin1');
        return client.destroy();
      }
      const starts = [...text.matchAll(/^(?:add|set|del|new|commit|enable) /gm)];
      const { index } = starts[Math.floor(at * starts.length)];
      return upstream.write(`${text.slice(0, index)}x${text.slice(index)}`, 'latin1');
    });
  });
  onTestFinished(() => void server.close());
  await once(server.listen(relay), 'listening');
  renameSync(file, real);
  renameSync(relay, file);
  // Fairlead connects anew for its next command.
  const sessions = (await ask(site, 'show sess', real)).matchAll(/^(0x\w+):.* fe=GLOBAL /gm);
  for (const [, id] of sessions) await ask(site, `shutdown session ${id}`, real).catch(() => undefined);
}
