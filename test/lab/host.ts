/** Throwaway hosts: each is a network namespace that ends with the test that made it. */
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { need, Process } from './process.ts';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const BINARY = path.resolve(process.env.FAIRLEAD_BINARY ?? path.join(ROOT, 'dist/fairlead.js'));

const rootless = process.getuid!() !== 0;

interface RunOptions {
  input?: string;
  env?: Record<string, string | undefined>;
}

export class Host {
  /** A scratch folder: the working directory of every command, with the state folder inside. */
  readonly dir = mkdtempSync(path.join(tmpdir(), 'fairlead-'));
  readonly stateDir = path.join(this.dir, 'state');
  readonly #holder: Process;
  readonly #processes: Process[] = [];

  /** Use `bareHost`, `standardHost` or `connect`. */
  constructor(neighbour?: Host) {
    need('ip', 'iproute2');
    need('nsenter', 'util-linux');
    // Without root, hosts that share a cable must share a user namespace.
    const outer = neighbour ? neighbour.enter : rootless ? ['unshare', '--user', '--map-root-user'] : [];
    // The namespace lasts as long as `cat`, which ends when the test's process does.
    this.#holder = new Process([...outer, 'unshare', '--net', 'sh', '-c', 'ip link set lo up && echo up && exec cat']);
    onTestFinished(async () => {
      await Promise.all([...this.#processes, this.#holder].map((started) => started.stop('SIGKILL')));
      rmSync(this.dir, { recursive: true, force: true });
    });
  }

  async ready() {
    await this.#holder.printed('up');
    return this;
  }

  /** The words that put a command on this host. They exec it, so its process ID is theirs. */
  get enter() {
    const user = rootless ? ['--user', '--preserve-credentials'] : [];
    return ['nsenter', '--target', String(this.#holder.pid), ...user, '--net'];
  }

  start(command: string[], { env }: RunOptions = {}) {
    const started = new Process([...this.enter, ...command], {
      cwd: this.dir,
      env: { ...process.env, SSH_CONNECTION: undefined, FAIRLEAD_STATE_DIR: this.stateDir, ...env },
    });
    this.#processes.push(started);
    return started;
  }

  run(command: string[], options: RunOptions = {}) {
    const started = this.start(command, options);
    started.child.stdin!.end(options.input);
    return started.done;
  }

  /** Runs a shell script that must succeed, and gives its output. */
  async sh(script: string) {
    const { status, stdout, stderr } = await this.run(['sh', '-ec', script]);
    if (status !== 0) throw new Error(`${script}\nexited with ${status}: ${stderr}`);
    return stdout;
  }

  /** The witness: what `ip -j` says. */
  async ip(args: string) {
    return JSON.parse((await this.sh(`ip -j ${args}`)) || '[]');
  }

  fairlead(args: string, options?: RunOptions) {
    return this.run([process.execPath, BINARY, ...args.split(' ')], options);
  }

  startFairlead(args: string, options?: RunOptions) {
    return this.start([process.execPath, BINARY, ...args.split(' ')], options);
  }

  /** Saves a file in one step, as a careful editor does. An array is a stream of documents. */
  write(name: string, content: string | object) {
    const file = path.join(this.dir, name);
    const text =
      typeof content === 'string'
        ? content
        : [content]
            .flat()
            .map((doc) => JSON.stringify(doc))
            .join('\n---\n');
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(path.join(this.dir, '.partial'), text);
    renameSync(path.join(this.dir, '.partial'), file);
    return file;
  }

  /** Makes another host, and a cable from this host's interface `dev` to its `eth0`. */
  async connect(dev: string, ownAddresses: string[], peerAddresses: string[]) {
    const peer = await new Host(this).ready();
    await this.sh(`ip link add ${dev} type veth peer name eth0 netns ${peer.#holder.pid}`);
    await Promise.all([this.sh(configure(dev, ownAddresses)), peer.sh(configure('eth0', peerAddresses))]);
    return peer;
  }
}

function configure(dev: string, addresses: string[]) {
  const add = (address: string) => `ip address add ${address} dev ${dev} ${address.includes(':') ? 'nodad' : ''}`;
  return [...addresses.map(add), `ip link set ${dev} up`].join('\n');
}

/** A host with only its loopback interface. */
export function bareHost() {
  return new Host().ready();
}

/** A host with 192.0.2.10/24 and 2001:db8::10/64 on eth0, and 198.18.0.10/24 and 2001:db8:1::10/64 on eth1. */
export async function standardHost() {
  const host = await bareHost();
  await host.sh(`
    echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode # No link-local addresses, whose routes would appear late.
    for n in 0 1; do ip link add eth$n type veth peer name far$n; ip link set far$n up; done
    ${configure('eth0', ['192.0.2.10/24', '2001:db8::10/64'])}
    ${configure('eth1', ['198.18.0.10/24', '2001:db8:1::10/64'])}`);
  return host;
}
