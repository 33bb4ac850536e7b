/** The platform's controller: what every replica serves, and the campaign for the Lease. */
import { mkdir, readdir, rm, stat } from 'node:fs/promises';
import type { RequestListener } from 'node:http';
import path from 'node:path';
import { CORE_MODULE, PLATFORM_NAMESPACE } from '../api/module.ts';
import type { Client } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { CONFIG_MAPS } from '../kube/kinds.ts';
import { lead } from '../kube/leader.ts';
import { untilAborted, within } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import { listen, type ListenAddress } from '../telemetry/http.ts';
import type { Logger } from '../telemetry/log.ts';
import { keepAuthority } from './authority.ts';
import { debugGate } from './debug/access.ts';
import { platformDir, serveSocket } from './debug/socket.ts';
import { unlessAbsent } from './documents.ts';
import { debugPages, openPages } from './endpoints.ts';
import { Sandbox } from './hooks/sandbox.ts';
import { Identity } from './identity.ts';
import { ensureCrds, ensureNamespace, persevere } from './installation.ts';
import { identityOf, LEADER_LEASE, LEASE_SECONDS } from './leadership.ts';
import { Meters } from './metrics.ts';
import type { Places } from './modules/catalogue.ts';
import { Standby } from './standby.ts';
import { Term } from './term.ts';
import type { Own } from './values/facts.ts';
import { hostOf, type WebhookAddress } from './webhooks/address.ts';
import { WebhookServer } from './webhooks/server.ts';

/** One that nobody asked for by name may be taken, as by a second replica on the host. */
export interface Port extends ListenAddress {
  readonly isDefault?: boolean;
}

export interface PlatformOptions extends Own, Places {
  readonly log: Logger;
  readonly env: NodeJS.ProcessEnv;
  readonly stateDir: string;
  readonly runtimeDir: string;
  readonly downloadedDir: string;
  readonly hookTimeoutMs: number;
  readonly scanIntervalMs: number;
  readonly updateTimeoutMs: number;
  readonly openPort: Port;
  readonly admissionPort: Port;
  readonly debugPorts: readonly Port[];
  readonly address: WebhookAddress | undefined;
  readonly onLeading: (leads: boolean) => void;
}

const ISOLATION_SWITCH = 'chroot-mode';
const TICK_MS = 10_000;

/** Those of processes that were killed are removed, since they may hold values. */
async function makeWorkDir(stateDir: string): Promise<string> {
  const parent = platformDir(stateDir);
  await mkdir(parent, { recursive: true, mode: 0o700 });
  for (const name of await readdir(parent)) {
    const pid = Number(/^work-(\d+)$/.exec(name)?.[1]);
    const isLeft = pid === process.pid || (pid && !(await stat(`/proc/${pid}`).catch(unlessAbsent)));
    if (isLeft) await rm(path.join(parent, name), { recursive: true, force: true });
  }
  const dir = path.join(parent, `work-${process.pid}`);
  await mkdir(dir, { mode: 0o700 });
  return dir;
}

class Replica {
  readonly #client: Client;
  readonly #options: PlatformOptions;
  readonly #self: string;
  readonly #meters = new Meters();
  readonly #identity: Identity;
  readonly #standby: Standby;
  readonly #webhooks: WebhookServer;
  readonly #closers: (() => void)[] = [];
  #term: Term | undefined;

  constructor(client: Client, options: PlatformOptions) {
    const { log, address, admissionPort } = options;
    const names = [address ? hostOf(address) : [], `${CORE_MODULE}.${PLATFORM_NAMESPACE}.svc`, '127.0.0.1'];
    this.#client = client;
    this.#options = options;
    this.#self = identityOf(options.env);
    this.#identity = new Identity([...new Set(names.flat())]);
    this.#standby = new Standby(client, this.#self, log);
    this.#webhooks = new WebhookServer({
      log,
      forward: (call, signal) =>
        this.#term ? undefined : this.#standby.forward(call, admissionPort.port, this.#identity, signal),
    });
  }

  async run(workDir: string, signal: AbortSignal): Promise<void> {
    const { log, version } = this.#options;
    const client = this.#client;
    const life = within(signal);
    const parts: Promise<void>[] = [];
    const ticks = setInterval(() => this.#meters.liveTicks.inc(), TICK_MS);
    try {
      await this.#listen();
      const install = (): Promise<void> =>
        ensureNamespace(client, signal).then(() => ensureCrds(client, version, 'missing', signal));
      await persevere("find or create the platform's namespace and CRDs", log, install, signal);
      const hasCertificate = new Promise<void>((resolve) => {
        const use = async (...[authority]: Parameters<Identity['renew']>): Promise<void> => {
          await this.#identity.renew(authority);
          this.#term?.repairWebhooks();
          resolve();
        };
        parts.push(
          keepAuthority(client, `${CORE_MODULE}-ca`, log, use, life.signal),
          this.#standby.informer.run(life.signal),
        );
      });
      await Promise.race([hasCertificate, untilAborted(signal)]);
      const election = { ...LEADER_LEASE, identity: this.#self, leaseSeconds: LEASE_SECONDS, log };
      await lead(client, election, (term) => this.#lead(workDir, term).finally(() => life.abort()), life.signal);
      // What hooks have put into values is gone with the term, so a clean start is the safe way on.
      if (!signal.aborted) throw new Error('the platform has lost its Lease, and has stopped its hooks and Helm runs');
    } finally {
      life.abort();
      clearInterval(ticks);
      for (const close of this.#closers) close();
      await Promise.all(parts);
    }
  }

  get #roles(): Parameters<typeof debugPages>[0] {
    return { term: () => this.#term, standby: this.#standby };
  }

  async #listen(): Promise<void> {
    const { log, openPort, admissionPort, debugPorts, address } = this.#options;
    const serve = async (port: Port, listener: RequestListener, isSecure: boolean): Promise<void> => {
      try {
        this.#closers.push(await listen(port, listener, isSecure ? () => this.#identity.context : undefined));
      } catch (error) {
        if (!port.isDefault) throw error;
        log.warn(`${messageOf(error)}; going on without it`);
      }
    };
    await serve(openPort, openPages(this.#roles, this.#meters), false);
    const guarded = debugPages(this.#roles, debugGate(this.#client));
    for (const port of debugPorts) await serve(port, guarded, true);
    if (address) await serve({ ...admissionPort, isDefault: false }, this.#webhooks.listener, true);
    else
      log.info(
        'ModuleConfigs are checked only once they are stored: admission needs --admission-url or --admission-service',
      );
  }

  async #lead(workDir: string, signal: AbortSignal): Promise<void> {
    const { log, version, stateDir, runtimeDir, env, hookTimeoutMs, modulesDirs, globalHooksDir, onLeading } =
      this.#options;
    const client = this.#client;
    const isolation = new Informer(client, CONFIG_MAPS, {
      ...{ namespace: PLATFORM_NAMESPACE, fieldSelector: `metadata.name=${ISOLATION_SWITCH}`, metadataOnly: true, log },
      onChange: (now, before) => {
        if (!now !== !before) log.info(`hooks ${now ? 'are isolated' : 'are no longer isolated'}`);
        this.#term?.wake();
      },
    });
    const sandbox = new Sandbox({
      ...{ workDir, runtimeDir, env, timeoutMs: hookTimeoutMs },
      isIsolated: () => !isolation.hasSynced || isolation.list().length > 0,
      hidden: [stateDir, this.#options.downloadedDir, globalHooksDir, ...modulesDirs, path.dirname(runtimeDir)],
    });
    const closeSocket = await serveSocket(stateDir, debugPages(this.#roles));
    const watching = isolation.run(signal);
    onLeading(true);
    try {
      await persevere("upgrade the platform's CRDs", log, () => ensureCrds(client, version, 'all', signal), signal);
      await Promise.race([isolation.synced, untilAborted(signal)]);
      const parts = {
        client,
        workDir,
        sandbox,
        meters: this.#meters,
        webhooks: this.#webhooks,
        identity: this.#identity,
      };
      this.#term = new Term({ ...this.#options, ...parts }, signal);
      await Promise.all([this.#term.run(), watching]);
    } finally {
      onLeading(false);
      closeSocket();
    }
  }
}

/** Rejects once it has lost the Lease. */
export async function runPlatform(client: Client, options: PlatformOptions, signal: AbortSignal): Promise<void> {
  const workDir = await makeWorkDir(options.stateDir);
  await new Replica(client, options).run(workDir, signal).finally(() => rm(workDir, { recursive: true, force: true }));
}
