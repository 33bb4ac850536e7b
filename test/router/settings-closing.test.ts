/** The settings that end connections which would otherwise stay. */
import { once } from 'node:events';
import type { AddressInfo, Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import { expect, test } from 'vitest';
import { actions, route, service, tls } from './manifests.ts';
import { newSite, RUN } from './site.ts';

const APP = 'app.example.com';

/** The first bytes of a handshake, for a client that then does as it likes with its socket. */
function helloFor(servername: string) {
  return new Promise<Buffer>((write) => connect({ servername, socket: new Duplex({ read() {}, write }) }));
}

test.for([
  ['ROUTER_CLIENT_FIN_TIMEOUT', 'pod', 'cD'],
  ['ROUTER_DEFAULT_SERVER_FIN_TIMEOUT', 'client', 'sD'],
] as const)('%s ends a connection that only the %s has closed', async ([variable, closer, timedOut]) => {
  const { sockets, run } = await newSite();
  const listener = await sockets.listen({ host: '127.0.0.1', port: 0 });
  const pod = { address: '127.0.0.1', port: (listener.address() as AddressInfo).port };
  const fairlead = await run([service('web', pod), route('web', APP, 'web', tls('passthrough'))], RUN, {
    ROUTER_CLIENT_FIN_TIMEOUT: '1h',
    ROUTER_DEFAULT_SERVER_FIN_TIMEOUT: '1h',
    [variable]: '200ms',
    ROUTER_SYSLOG_ADDRESS: 'stdout',
  });
  const accepted = once(listener, 'connection');
  const near = await sockets.connect({ host: '127.0.0.1', port: 8443 });
  near.write(await helloFor(APP));
  const [far] = (await accepted) as [Socket];
  for (const socket of [near, far]) socket.on('error', () => {}).allowHalfOpen = true;
  await once(far, 'data');
  ({ pod: far, client: near })[closer].end();
  await expect.poll(() => fairlead.stdout).toContain(` ${timedOut} `);
});

test('ROUTER_HARD_STOP_AFTER ends a replaced process that a websocket keeps alive', async () => {
  const { client, pod, run, write, answers } = await newSite();
  const objects = [service('web', await pod('pod')), route('web', APP, 'web')];
  const fairlead = await run(objects, RUN, { ROUTER_HARD_STOP_AFTER: '500ms' });
  const [old] = fairlead.haproxies();
  const say = await client.websocket(APP);
  expect(await say('hello')).toBe('pod:hello');

  // New header actions take a reload.
  write([...objects, route('other', 'other.example.com', 'web', actions([['X-New', '1']]))]);
  await answers('other.example.com', 'pod');
  await say.closed;
  await expect.poll(fairlead.haproxies).not.toContain(old);
  expect(await client.who(APP)).toBe('pod');
});
