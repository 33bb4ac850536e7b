/** A host that a wrong route really cuts off. */
import { bareHost } from './host.ts';
import { Sockets } from './sockets.ts';

export const PROBE = '203.0.113.5:7000';
/** 192.0.2.99 is a gateway that nobody is. */
export const CUT_OFF = { to: '203.0.113.5/32', via: '192.0.2.99' };
export const HARMLESS = { to: '10.0.0.0/8', via: '192.0.2.1', table: 100 };

export async function remoteHost() {
  const host = await bareHost();
  const gateway = await host.connect('eth0', ['192.0.2.10/24'], ['192.0.2.1/24', '192.0.2.2/24', '203.0.113.5/32']);
  await host.sh('ip route add default via 192.0.2.1');
  const server = await new Sockets(gateway).listen({ host: '203.0.113.5', port: 7000 });
  const sockets = new Sockets(host);
  const reachable = () =>
    Promise.race([
      sockets.connect({ host: '203.0.113.5', port: 7000 }).then(
        () => true,
        () => false,
      ),
      new Promise((resolve) => setTimeout(resolve, 500, false)),
    ]);
  const isCutOff = async () => (await host.sh('ip route')).includes('192.0.2.99');
  return { host, gateway, server, reachable, isCutOff };
}
