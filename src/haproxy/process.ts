/** One HAProxy process, which never outlives this one. */
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, existsSync, openSync, rmSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { hasOnlySilentClients, readClients } from './activity.ts';
import { SHOW_INFO } from './commands.ts';
import { RuntimeSocket } from './runtime.ts';
import { StartFailure } from './start-failure.ts';

const OUTPUT_KEPT = 16_384;
/** The socket is bound before HAProxy is ready to answer, and a large configuration takes long on a busy machine. */
const START_TIMEOUT_MS = 120_000;
/** How long a stop waits for the first byte on a connection, which may have opened just before. */
const SILENCE_GRACE_MS = 500;
const STOP_POLL_MS = 20;
const DRAIN_POLL_MS = 500;
/** HAProxy faces the network, so it gets none of the passwords and keys that this process may have in its variables. */
const INHERITED = /^(?:PATH|TZ|LD_\w+|OPENSSL_\w+|MALLOC_\w+)$/;

/** With `quiet`, HAProxy closes its own standard output. */
export const STDOUT_ADDRESS = 'fd@3';

export interface Launch {
  readonly binary: string;
  /** The working directory. The other files are named relative to it, here and in the configuration. */
  readonly dir: string;
  readonly configFile: string;
  /** The `stats socket` of the configuration, which no other process may use. */
  readonly socketFile: string;
  /** Whether `STDOUT_ADDRESS` leads to this process's standard output. */
  readonly logsToStdout: boolean;
  /** A running process whose listening sockets the new one shares, so that no connection is refused. */
  readonly predecessor?: HaproxyProcess | undefined;
}

export class HaproxyProcess {
  readonly runtime: RuntimeSocket;
  /** A second connection, so that no change waits behind a long reply. */
  readonly inquiries: RuntimeSocket;
  /** Resolves once the process is gone, with how: `was killed by SIGSEGV`. */
  readonly ended: Promise<string>;
  readonly #child: ChildProcess;
  readonly #launch: Omit<Launch, 'predecessor'>;
  readonly #socketPath: string;
  /** Open throughout a drain, since a stopping HAProxy takes no new connection on its socket. */
  readonly #drainSocket: RuntimeSocket;
  readonly #stopRequest = new AbortController();
  #draining: Promise<string> | undefined;
  #output = '';
  #running = true;
  #clients = Infinity;

  /** Resolves once HAProxy serves. If it rejects, the new process is gone and the predecessor is untouched. */
  static async start(launch: Launch, signal: AbortSignal): Promise<HaproxyProcess> {
    const haproxy = new HaproxyProcess(launch);
    try {
      await haproxy.#ready(signal);
      return haproxy;
    } catch (error) {
      await haproxy.kill();
      throw error;
    }
  }

  private constructor({ predecessor, ...launch }: Launch) {
    const { binary, dir, configFile, socketFile, logsToStdout } = launch;
    this.#launch = launch;
    // A socket's path may have 107 bytes. Through the folder's descriptor it is short wherever the folder is.
    const folder = openSync(dir, 'r');
    this.#socketPath = `/proc/self/fd/${folder}/${socketFile}`;
    this.runtime = new RuntimeSocket(this.#socketPath);
    this.inquiries = new RuntimeSocket(this.#socketPath);
    this.#drainSocket = new RuntimeSocket(this.#socketPath);

    // Both children get sessions of their own, so that Ctrl-C on a terminal leaves the stopping to this process.
    const args = ['-db', '-f', configFile, ...(predecessor ? ['-x', predecessor.#launch.socketFile] : [])];
    const child = spawn('/bin/sh', ['-c', 'read -r _ && exec "$0" "$@"', binary, ...args], {
      cwd: dir,
      env: Object.fromEntries(Object.entries(process.env).filter(([name]) => INHERITED.test(name))),
      detached: true,
      stdio: ['pipe', 'ignore', 'pipe', logsToStdout ? process.stdout.fd : 'ignore'],
    });
    // The watchdog's input closes however this process ends. The kernel's parent-death signal would not do,
    // since it is cleared when HAProxy changes user. HAProxy is let go only once the watchdog is there.
    const watchdog = spawn('/bin/sh', ['-c', 'read -r _ || kill -KILL "$0"', String(child.pid)], {
      env: {},
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const note = (text: string | Error): void => {
      this.#output = (this.#output + String(text)).slice(-OUTPUT_KEPT);
    };
    child.stdin?.on('error', note);
    watchdog.stdin.on('error', note);
    child.stderr?.setEncoding('utf8').on('data', note);
    watchdog.on('spawn', () => child.stdin?.end('\n')).on('error', () => child.stdin?.end());

    this.#child = child;
    this.ended = Promise.allSettled([once(child, 'close')]).then(async () => {
      this.#running = false;
      for (const socket of [this.runtime, this.inquiries, this.#drainSocket]) socket.close();
      rmSync(path.join(dir, socketFile), { force: true });
      closeSync(folder);
      if (watchdog.exitCode === null && watchdog.signalCode === null) {
        watchdog.stdin.end('\n');
        await Promise.allSettled([once(watchdog, 'exit')]);
      }
      return child.signalCode ? `was killed by ${child.signalCode}` : `exited with status ${String(child.exitCode)}`;
    });
  }

  get running(): boolean {
    return this.#running;
  }

  /** How many connections it had at the last look. Only a draining process is looked at. */
  get clients(): number {
    return this.#clients;
  }

  /** The end of what it has printed. */
  get output(): string {
    return this.#output.trim();
  }

  /** Whether it answers on a new connection, as it must to pass its listening sockets on. */
  async responds(): Promise<boolean> {
    if (!this.#running) return false;
    this.runtime.close();
    const [answer] = await Promise.allSettled([this.runtime.run([SHOW_INFO])]);
    return answer.status === 'fulfilled';
  }

  /** Stops listening, closes idle connections, and ends when the last connection has. */
  drain(): Promise<string> {
    this.runtime.close();
    this.inquiries.close();
    return (this.#draining ??= this.#running ? this.#drain() : this.ended);
  }

  /** A drain that does not wait for connections that have sent nothing, such as a browser's preconnect. */
  stop(): Promise<string> {
    this.#stopRequest.abort();
    return this.drain();
  }

  kill(): Promise<string> {
    this.#child.kill('SIGKILL');
    return this.ended;
  }

  async #drain(): Promise<string> {
    const [opened] = await Promise.allSettled([this.#drainSocket.run([SHOW_INFO])]);
    this.#child.kill('SIGUSR1');
    // If it cannot be watched, HAProxy still ends by itself, only later.
    if (opened.status === 'fulfilled') await Promise.allSettled([this.#outwaitClients()]);
    // This connection would keep it alive, like any other.
    this.#drainSocket.close();
    return this.ended;
  }

  /** Returns when no client is left. In a stop, it ends HAProxy once only silent ones are. */
  async #outwaitClients(): Promise<void> {
    const { signal } = this.#stopRequest;
    let nextLook: number | undefined;
    while (this.#running) {
      const { stopping, clients } = await readClients(this.#drainSocket);
      this.#clients = clients;
      if (stopping && clients === 0) return;
      const now = performance.now();
      if (stopping) nextLook ??= now + SILENCE_GRACE_MS;
      if (signal.aborted && nextLook !== undefined && now >= nextLook) {
        if (await hasOnlySilentClients(this.#drainSocket)) {
          // What HAProxy has already written to a socket, the kernel still delivers.
          await this.kill();
          return;
        }
        // A look lists every connection, so with many of them it is kept to a fifth of the time.
        nextLook = now + 5 * (performance.now() - now);
      }
      await Promise.allSettled([signal.aborted ? sleep(STOP_POLL_MS) : sleep(DRAIN_POLL_MS, undefined, { signal })]);
    }
  }

  async #ready(signal: AbortSignal): Promise<void> {
    const deadline = performance.now() + START_TIMEOUT_MS;
    while (!(existsSync(this.#socketPath) && (await this.responds()))) {
      if (!this.#running) throw new StartFailure(this.#output, await this.ended);
      if (performance.now() > deadline) throw new Error(`HAProxy did not start within ${START_TIMEOUT_MS / 1000} s`);
      await sleep(3, undefined, { signal });
    }
  }
}
