/** Starts a HAProxy with a layout. If it refuses to start, this finds out whose fault that is. */
import { randomBytes } from 'node:crypto';
import { chmod, mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { Binary } from '../../haproxy/binary.ts';
import type { Environment } from '../../haproxy/environment.ts';
import { HaproxyProcess } from '../../haproxy/process.ts';
import { renderServerState } from '../../haproxy/server-state.ts';
import { StartFailure } from '../../haproxy/start-failure.ts';
import type { Materials } from '../model.ts';
import type { RouterSettings } from '../settings.ts';
import { PAGES } from './config/pages.ts';
import { renderConfig } from './config/render.ts';
import type { Layout } from './layout.ts';
import type { ProxyMetrics } from './metrics.ts';
import { FILES, KEY_FOLDER } from './names.ts';

const WRITES_AT_ONCE = 64;

/** What all of a router's processes have in common. */
export interface Site {
  readonly settings: RouterSettings;
  readonly environment: Environment;
  readonly binary: Binary;
}

export interface Plan {
  readonly layout: Layout;
  readonly materials: Materials;
  readonly addresses: readonly string[];
  readonly https: boolean;
  /** By route key, the names of the servers that start as down. */
  readonly failed: ReadonlyMap<string, ReadonlySet<string>>;
  readonly predecessor: HaproxyProcess | undefined;
}

/** A certificate or CA by its ID, or a route by its key, that HAProxy would not load. */
export interface Culprit {
  readonly kind: 'material' | 'route';
  readonly id: string;
  readonly message: string;
}

export class RefusedParts extends Error {
  readonly culprits: readonly Culprit[];

  constructor(culprits: readonly Culprit[]) {
    super('HAProxy would not load some routes');
    this.culprits = culprits;
  }
}

/** An alert about a backend may quote a header's value, so it is not passed on. */
function culpritsIn({ alerts }: StartFailure, config: string, { pools }: Layout): Culprit[] {
  const lines = config.split('\n');
  return alerts.flatMap((alert): Culprit[] => {
    const [, material] = /\bkeys\/(?:ca-)?([\da-f]{16,})(?:-\d+)?\.pem/.exec(alert) ?? [];
    if (material) {
      const reason = /'[^']*\.pem'[ :.(]*([a-z][^.)']*)/.exec(alert)?.[1];
      return [{ kind: 'material', id: material, message: `HAProxy cannot load it${reason ? `: ${reason}` : ''}` }];
    }
    const lineNumber = Number(new RegExp(String.raw`\[${FILES.config}:(\d+)\]`).exec(alert)?.[1] ?? 0);
    const heading = lines.slice(0, lineNumber).findLast((line) => /^\S/.test(line));
    const owner = pools.slots.find(({ backend }) => heading?.startsWith(`backend ${backend} `))?.owner;
    return owner ? [{ kind: 'route', id: owner, message: 'HAProxy refuses its header actions or servers' }] : [];
  });
}

/** HAProxy runs in the inner folder, where it must reach its TLS sockets as any user. The outer one keeps others out. */
async function prepareFolder({ workDir }: RouterSettings): Promise<string> {
  const outer = path.resolve(workDir, 'haproxy');
  const dir = path.join(outer, 'run');
  await rm(path.join(dir, KEY_FOLDER), { recursive: true, force: true });
  await mkdir(path.join(dir, KEY_FOLDER), { recursive: true, mode: 0o700 });
  await chmod(outer, 0o700);
  await chmod(dir, 0o711);
  return dir;
}

/** HAProxy reads its files only as it starts, so the next process can have the same names, and no key stays on disk. */
export async function launch(
  { settings, environment, binary }: Site,
  plan: Plan,
  metrics: ProxyMetrics,
  signal: AbortSignal,
): Promise<HaproxyProcess> {
  const written = metrics.writeSeconds.startTimer();
  const { layout, materials, addresses, https, failed, predecessor } = plan;
  const { slots } = layout.pools;
  const socketFile = `admin-${randomBytes(4).toString('hex')}.sock`;
  const config = renderConfig({ settings, environment, materials, addresses, https, socketFile }, slots);
  const states = slots.flatMap((slot) => slot.states((name) => failed.get(slot.owner ?? '')?.has(name) ?? false));
  const files: [string, string | Buffer][] = [
    ...layout.renderFiles(),
    [FILES.config, config],
    [FILES.serverState, renderServerState(states)],
    [FILES.clientCa, materials.clientCa?.pem ?? ''],
    [FILES.clientCrl, materials.clientCrl ?? ''],
    [FILES[503], materials.errorPages[503] ?? PAGES[503]],
    [FILES[404], materials.errorPages[404] ?? PAGES[404]],
  ];

  const dir = await prepareFolder(settings);
  try {
    for (let start = 0; start < files.length; start += WRITES_AT_ONCE) {
      const batch = files.slice(start, start + WRITES_AT_ONCE);
      await Promise.all(batch.map(([name, content]) => writeFile(path.join(dir, name), content, { mode: 0o600 })));
    }
    const earlierSockets = (await readdir(dir)).filter((file) => file.startsWith('admin-'));
    const logsToStdout = settings.accessLog?.address === 'stdout';
    const options = { binary: binary.path, dir, configFile: FILES.config, socketFile, logsToStdout, predecessor };
    written();
    const started = metrics.reloadSeconds.startTimer();
    const process = await HaproxyProcess.start(options, signal);
    started();
    // After a kill -9, nobody was left to remove the socket.
    if (!predecessor) await Promise.allSettled(earlierSockets.map((file) => rm(path.join(dir, file))));
    return process;
  } catch (error) {
    const culprits = error instanceof StartFailure ? culpritsIn(error, config, layout) : [];
    throw culprits.length > 0 ? new RefusedParts(culprits) : error;
  } finally {
    await Promise.allSettled([rm(path.join(dir, KEY_FOLDER), { recursive: true, force: true })]);
  }
}
