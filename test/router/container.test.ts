import { expect, test } from 'vitest';
import { Client } from '../lab/client.ts';
import { BINARY } from '../lab/host.ts';
import { haproxy, route, service, tls } from './manifests.ts';
import { BUILT_IN, procFile, PROXY_ARGS, TEMPLATE } from './proxies.ts';
import { isRunning, newSite, SERVING } from './site.ts';

/** As in a pod: the first process, with one capability, on a read-only root. Without root there is no other user to be. */
const CONTAINER = `
  mkdir -p state
  mount --bind state state
  for folder in . /tmp /; do mount -o remount,bind,ro "$(findmnt -no TARGET -T $folder | tail -1)"; done
  ulimit -n 1024
  only=-all,+net_bind_service
  exec setpriv --securebits=+noroot --no-new-privs --bounding-set=$only --inh-caps=$only --ambient-caps=$only "$@"`;

const childrenOf = (pid: number) => procFile(pid, `task/${pid}/children`).split(' ').filter(Boolean).map(Number);

test.for([BUILT_IN, TEMPLATE])(
  'in a container, the router outlives a kill and leaves no zombie, with %s',
  async (proxy) => {
    const site = await newSite(proxy);
    const web = service('web', await site.pod('web'));
    const https = new Client(site.sockets, { port: 443, tls: {} });
    // Each timeout of a passthrough route is a shape of its own, and so takes a reload.
    const write = (n: number) =>
      site.write([
        web,
        route('app', `app${n}.test`, 'web', tls('edge')),
        route('raw', 'raw.test', 'web', tls('passthrough'), haproxy({ timeout: `${n}s` })),
      ]);

    for (const signal of ['SIGKILL', 'SIGTERM']) {
      write(1);
      const run = [process.execPath, BINARY, ...`run${PROXY_ARGS[proxy]} -f site.yaml --https-port 443`.split(' ')];
      const container = site.host.start([
        'unshare',
        '--pid',
        '--kill-child',
        '--mount-proc',
        'sh',
        '-ec',
        CONTAINER,
        'sh',
        ...run,
      ]);
      await container.printed(SERVING);
      const [first] = childrenOf(container.pid);
      await site.answers('app1.test', 'web', https);
      const proxies = childrenOf(first).filter((pid) => procFile(pid, 'comm').startsWith('haproxy'));
      expect(proxies).toHaveLength(1);

      write(2);
      await site.answers('app2.test', 'web', https);
      await expect.poll(() => childrenOf(first)).not.toContain(proxies[0]);
      await expect.poll(() => childrenOf(first).every(isRunning)).toBe(true);
      process.kill(first, signal);
      const { status, stderr } = await container.done;
      expect(stderr).not.toMatch(/"level":"(error|warn)"/);
      if (signal === 'SIGTERM') expect(status).toBe(0);
    }
  },
);
