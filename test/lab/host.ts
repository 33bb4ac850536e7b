/** Throwaway hosts: each is a network namespace that ends with the test that made it. */
import { mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { onTestFinished } from 'vitest';
import { thisMachine, type Machine } from './machine.ts';
import { need, Process } from './process.ts';

export const ROOT = path.resolve(import.meta.dirname, '../..');
export const BINARY = path.resolve(process.env.FAIRLEAD_BINARY ?? path.join(ROOT, 'dist/fairlead.js'));

interface RunOptions {
  input?: string;
  env?: Record<string, string | undefined>;
}

export class Host {
  /** A scratch folder: the working directory of every command, with the state folder inside. */
  readonly dir: string;
  readonly stateDir: string;
  readonly #machine: Machine;
  readonly #holder: Process;
  readonly #processes: Process[] = [];

  /** Use `bareHost`, `standardHost` or `connect`. */
  constructor(neighbour?: Host, machine = thisMachine) {
    need('ip', 'iproute2');
    need('nsenter', 'util-linux');
    this.#machine = machine;
    this.dir = mkdtempSync(path.join(machine.scratch, 'fairlead-'));
    this.stateDir = path.join(this.dir, 'state');
    // Without root, hosts that share a cable must share a user namespace.
    const outer = neighbour ? neighbour.enter : machine.rootless ? ['unshare', '--user', '--map-root-user'] : [];
    // The namespace lasts as long as `cat`, which ends when the test's process does.
    const hold = 'ip link set lo up && echo up && exec cat';
    this.#holder = new Process([...outer, 'unshare', '--net', 'sh', '-c', hold], {}, machine);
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
    const user = this.#machine.rootless ? ['--user', '--preserve-credentials'] : [];
    return ['nsenter', '--target', String(this.#holder.pid), ...user, '--net'];
  }

  start(command: string[], { env }: RunOptions = {}) {
    const options = {
      cwd: this.dir,
      // Vitest sets MODE, which the agent reads too.
      env: { ...process.env, MODE: undefined, SSH_CONNECTION: undefined, FAIRLEAD_STATE_DIR: this.stateDir, ...env },
    };
    const started = new Process([...this.enter, ...command], options, this.#machine);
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
    this.#machine.saved?.(file);
    return file;
  }

  /** Makes another host, and a cable from this host's interface `dev` to its `eth0`. */
  async connect(dev: string, ownAddresses: string[], peerAddresses: string[]) {
    const peer = await new Host(this, this.#machine).ready();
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
export function bareHost(machine = thisMachine) {
  return new Host(undefined, machine).ready();
}

/** A host with 192.0.2.10/24 and 2001:db8::10/64 on eth0, and 198.18.0.10/24 and 2001:db8:1::10/64 on eth1. */
export async function standardHost(machine = thisMachine) {
  const host = await bareHost(machine);
  await host.sh(`
    echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode # No link-local addresses, whose routes would appear late.
    for n in 0 1; do ip link add eth$n type veth peer name far$n; ip link set far$n up; done
    ${configure('eth0', ['192.0.2.10/24', '2001:db8::10/64'])}
    ${configure('eth1', ['198.18.0.10/24', '2001:db8:1::10/64'])}`);
  return host;
}
