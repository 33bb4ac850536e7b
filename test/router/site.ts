/** A host on which `fairlead run` serves routes, with backends and a client. */
import { expect, onTestFailed, onTestFinished } from 'vitest';
import { Client } from '../lab/client.ts';
import { startEcho, type EchoOptions } from '../lab/echo.ts';
import { bareHost } from '../lab/host.ts';
import type { Pair } from '../lab/pki.ts';
import { Sockets } from '../lab/sockets.ts';
import { BUILT_IN, endProcessesOn, exampleHaproxyOn, procFile, PROXY_ARGS } from './proxies.ts';

export const RUN = 'run -f site.yaml --bind-address 127.0.0.1 --http-port 8080 --https-port 8443';
export const SERVING = /serves HTTP on port|the proxy is started/;

const LOG_SHOWN = 8000;

export { procFile };

export function isRunning(pid: number) {
  return /^State:\s+[^ZX\s]/m.test(procFile(pid, 'status'));
}

/** The HAProxy processes that a process has started. */
export function haproxiesOf(pid: number) {
  const children = procFile(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);
  return children.filter((child) => procFile(child, 'comm').startsWith('haproxy') && isRunning(child));
}

export async function newSite(proxy = BUILT_IN) {
  const host = await bareHost();
  if (proxy !== BUILT_IN) onTestFinished(() => endProcessesOn(host));
  const sockets = new Sockets(host);
  const client = new Client(sockets);
  const https = new Client(sockets, { port: 8443, tls: {} });
  const write = (objects: object[]) => host.write('site.yaml', objects.flat());
  return {
    host,
    sockets,
    client,
    https,
    write,
    pod: (name: string, options?: EchoOptions) => startEcho(sockets, name, undefined, options),
    pods: (...names: string[]) => Promise.all(names.map((name) => startEcho(sockets, name))),
    async run(objects: object[], args = RUN, env?: Record<string, string>) {
      write(objects);
      const fairlead = host.startFairlead(args.replace(/^run/, `run${PROXY_ARGS[proxy]}`), { env });
      onTestFailed(() => console.error(`The end of the router's log:\n${fairlead.stderr.slice(-LOG_SHOWN)}`));
      await fairlead.printed(SERVING);
      const haproxies = () => (proxy === BUILT_IN ? haproxiesOf(fairlead.pid) : [exampleHaproxyOn(host)]);
      return Object.assign(fairlead, { proxy, haproxies });
    },
    /** Waits until a backend, or a status, answers for a host and path. */
    answers: (target: string, who: string | number, by = client) => expect.poll(() => by.outcome(target)).toBe(who),
    /** Waits until a host shows a certificate. */
    presents: (sni: string, { fingerprint }: Pair) =>
      expect.poll(() => https.handshake(sni)).toMatchObject({ fingerprint }),
    /** Keeps requests going on new and on kept-alive connections. The function that ends it gives the wrong answers. */
    load(target: string, right: string[], by = client) {
      const wrong: unknown[] = [];
      let running = true;
      const keptAlive = () => by.with({ keepAlive: true });
      const loops = [by, keptAlive(), keptAlive()].map(async (each) => {
        while (running) {
          const who = await each.who(target).catch(String);
          if (!right.includes(who as string)) wrong.push(who);
        }
      });
      // A test that fails never ends its load.
      onTestFinished(() => void (running = false));
      return async () => {
        running = false;
        await Promise.all(loops);
        return wrong;
      };
    },
  };
}
