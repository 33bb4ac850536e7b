/** A router whose edits can be waited for by requests alone, whatever proxy it drives. */
import { expect } from 'vitest';
import { route, service } from './manifests.ts';
import { BUILT_IN } from './proxies.ts';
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
  let [edits, restarts, latest] = [0, 0, objects];
  const marked = (given: object[]) => [
    ...given,
    service('marker/web', pod),
    route('marker/web', `marker.test/${edits}`, 'web', {}, restarts ? { restarts: String(restarts) } : undefined),
  ];
  const fairlead = await site.run(marked(when === 'live' ? [] : objects), args, env);

  /** Resolves once all of an edit is in force. The marker may move early in one change, so it moves twice. */
  async function edit(given: object[]) {
    latest = given;
    for (let round = 0; round < 2; round++) {
      edits++;
      site.write(marked(given));
      await site.answers(`marker.test/${edits}`, 'marker');
    }
    // A ConfigManager moves the marker while other routes wait for their reload.
    await expect.poll(() => fairlead.stderr).not.toMatch(/needs a reload(?![^]*the proxy is reloaded)/);
  }

  /** Gets a proxy that is configured from scratch: by killing it, or by a change that no template takes live. */
  async function restart() {
    if (fairlead.proxy !== BUILT_IN) {
      restarts++;
      return edit(latest);
    }
    const logged = () => fairlead.stderr.split('HAProxy is restarted').length;
    const before = logged();
    for (const pid of fairlead.haproxies()) process.kill(pid, 'SIGKILL');
    await expect.poll(logged).toBeGreaterThan(before);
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
