/** A host with two uplinks, a client behind the second, and a network of pods. */
import { expect } from 'vitest';
import { Client } from '../lab/client.ts';
import { startEcho } from '../lab/echo.ts';
import { Sockets } from '../lab/sockets.ts';
import { newSite } from '../router/site.ts';

export const [FIRST, SECOND, CLIENT] = ['192.0.2.10', '198.51.100.10', '203.0.113.7'];
export const RUN = 'run -f site.yaml --node-name edge-1';

export async function edge() {
  const site = await newSite();
  const { host } = site;
  const [, provider, pods] = await Promise.all([
    host.connect('eth0', [`${FIRST}/24`], ['192.0.2.1/24']),
    host.connect('eth1', [`${SECOND}/24`], ['198.51.100.1/24', `${CLIENT}/32`, '203.0.113.200/32']),
    host.connect('pods', ['10.244.0.1/24'], ['10.244.0.5/24', '10.244.0.6/24']),
  ]);
  await host.sh(
    'ip route add default via 192.0.2.1; for n in all eth1; do echo 0 >/proc/sys/net/ipv4/conf/$n/rp_filter; done',
  );
  const [outside, inside] = [new Sockets(provider), new Sockets(pods)];

  const run = (args: string) => host.fairlead(`trace ${args}`, { env: { KUBECONFIG: undefined, HOME: host.dir } });
  return {
    ...site,
    provider,
    pod: (name: string, address = '10.244.0.5') => startEcho(inside, name, address),
    /** From an address behind the second uplink. */
    visitor: (scheme = 'http', from = CLIENT) =>
      new Client(outside, { address: SECOND, from, ...(scheme === 'http' ? { port: 80 } : { port: 443, tls: {} }) }),
    traceText: run,
    async trace(args: string) {
      const { status, stdout, stderr } = await run(`${args} -o json`);
      expect(stderr).toBe('');
      const trace = JSON.parse(stdout);
      expect(status).toBe(trace.verdict.ok ? 0 : 1);
      return trace;
    },
  };
}
