/** One HAProxy process with the layout that it holds. */
import { randomBytes } from 'node:crypto';
import { mkdir, readdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  deleteServer,
  idleBackends,
  raiseFlag,
  setFrontendMaxconn,
  SHOW_BACKEND_STATS,
  succeeded,
} from '../../haproxy/commands.ts';
import type { Environment } from '../../haproxy/environment.ts';
import { HaproxyProcess } from '../../haproxy/process.ts';
import { renderServerState } from '../../haproxy/server-state.ts';
import type { RouteChanges } from '../model.ts';
import type { RouterSettings } from '../settings.ts';
import { CONNECT_TIMEOUT_MS, FRONTEND, PAGE, PAGE_FILE, renderConfig, STATE_FILE } from './config.ts';
import type { Layout } from './layout.ts';
import { MAP_FILE } from './prefixes.ts';

const CONFIG_FILE = 'haproxy.cfg';

/**
 * How long a retired server is kept. HAProxy refuses to delete one with connections, but does not see a request
 * that failed to connect to it and waits a second to try again.
 */
const RETIREMENT_MS = CONNECT_TIMEOUT_MS + 2000;

/** How long busy kept-alive clients get to leave a replaced process, before it closes connections under them. */
const HANDOVER_MS = 250;

/** What all of a router's processes have in common. */
export interface Site {
  readonly settings: RouterSettings;
  readonly environment: Environment;
  readonly binary: string;
}

export class Instance {
  readonly process: HaproxyProcess;
  readonly layout: Layout;
  #trusted = true;

  /** HAProxy reads its files only as it starts, so the next process can have the same names. */
  static async start(
    { settings, environment, binary }: Site,
    layout: Layout,
    predecessor: HaproxyProcess | undefined,
    signal: AbortSignal,
  ): Promise<Instance> {
    const dir = path.resolve(settings.workDir);
    const socketFile = `admin-${randomBytes(4).toString('hex')}.sock`;
    const config = renderConfig({ settings, environment, socketFile, slots: layout.slots });
    await mkdir(dir, { recursive: true, mode: 0o700 });
    await writeFile(path.join(dir, CONFIG_FILE), config);
    await writeFile(path.join(dir, MAP_FILE), layout.prefixes.render());
    await writeFile(path.join(dir, STATE_FILE), renderServerState(layout.slots.flatMap((slot) => slot.unchecked())));
    await writeFile(path.join(dir, PAGE_FILE), PAGE);
    const earlierSockets = (await readdir(dir)).filter((file) => file.endsWith('.sock'));
    const launch = { binary, dir, configFile: CONFIG_FILE, socketFile, predecessor };
    const process = await HaproxyProcess.start(launch, signal);
    // After a kill -9, nobody was left to remove the socket.
    if (!predecessor) await Promise.allSettled(earlierSockets.map((file) => rm(path.join(dir, file))));
    return new Instance(process, layout);
  }

  private constructor(process: HaproxyProcess, layout: Layout) {
    this.process = process;
    this.layout = layout;
  }

  /** Whether it runs, and is known to hold what the layout says. One failed command ends that for good. */
  get isSound(): boolean {
    return this.#trusted && this.process.running;
  }

  /** The changes must fit the pools. */
  async apply(changes: RouteChanges): Promise<void> {
    this.#trusted = false;
    await this.process.runtime.run(this.layout.apply(changes, performance.now()));
    this.#trusted = true;
  }

  /** Deletes the retired servers that have waited long enough. One that still has a connection stays. */
  async sweep(idle: ReadonlySet<string> = new Set()): Promise<void> {
    const due = this.layout
      .retiredServers(performance.now() - RETIREMENT_MS, idle)
      .map((server) => ({ ...server, command: deleteServer(server.slot.backend, server.name) }));
    this.#trusted = false;
    const replies = await this.process.runtime.send(due.map(({ command }) => command));
    this.layout.tidy(due.filter(({ command }, index) => succeeded(command, replies[index] ?? '')));
    this.#trusted = true;
  }

  /** A sweep that does not wait where a backend holds no request. It reads the counters of every backend. */
  async reclaim(): Promise<void> {
    if (this.layout.isTidy) return;
    const [stats = ''] = await this.process.runtime.run([SHOW_BACKEND_STATS]);
    await this.sweep(idleBackends(stats));
  }

  /** Leaves new requests to its successor. It ends when its last request or tunnel does. */
  async handOver(signal: AbortSignal): Promise<void> {
    // Should either fail, the drain still does the job, only less gently.
    await Promise.allSettled([
      this.process.runtime.run([setFrontendMaxconn(FRONTEND, 0), ...raiseFlag('proc.replaced')]),
      sleep(HANDOVER_MS, undefined, { signal }),
    ]);
    void this.process.drain();
  }
}
