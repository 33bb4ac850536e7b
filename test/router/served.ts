/** A router whose edits can be waited for by requests alone, whatever proxy it drives. */
import { expect } from 'vitest';
import { route, service } from './manifests.ts';
import { RUN, type newSite } from './site.ts';

export type Site = Awaited<ReturnType<typeof newSite>>;

export const WHEN = ['at the start', 'live'];

/** Listens on every address of both families. */
export const RUN_EVERYWHERE = RUN.replace(' --bind-address 127.0.0.1', '');
export const RUN_WILDCARDS = `${RUN} --allow-wildcard-routes`;

interface ServeOptions {
  when?: string;
  args?: string;
  env?: Record<string, string>;
}

export async function serve(site: Site, objects: object[], { when, args, env }: ServeOptions = {}) {
  const pod = await site.pod('marker');
  let edits = 0;
  const marked = (given: object[]) => [
    ...given,
    service('marker/web', pod),
    route('marker/web', `marker.test/${edits}`, 'web'),
  ];
  const fairlead = await site.run(marked(when === 'live' ? [] : objects), args, env);

  /** Resolves once all of an edit is in force. The marker may move early in one change, so it moves twice. */
  async function edit(given: object[]) {
    for (let round = 0; round < 2; round++) {
      edits++;
      site.write(marked(given));
      await site.answers(`marker.test/${edits}`, 'marker');
    }
  }

  /** Kills the proxy, so that the next one is configured from scratch. */
  async function restart() {
    const restarts = () => fairlead.stderr.split('HAProxy is restarted').length;
    const before = restarts();
    for (const pid of fairlead.haproxies()) process.kill(pid, 'SIGKILL');
    await expect.poll(restarts).toBeGreaterThan(before);
  }

  if (when === 'live') await edit(objects);
  return Object.assign(fairlead, { edit, restart });
}

export type Router = Awaited<ReturnType<typeof serve>>;

/** Checks what live changes have led to, and then the same state in a new proxy. */
export async function liveAndRestarted(router: Router, check: () => Promise<void>) {
  await check();
  expect(router.stderr).not.toContain('live change failed');
  await router.restart();
  await check();
}
