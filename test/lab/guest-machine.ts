/** Debian's kernel under QEMU. It has no network card: commands reach guest-agent.js over a serial port. */
import { execFileSync, spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import type { Machine } from './machine.ts';
import { need } from './process.ts';

type Report =
  | { event: 'spawn'; value: number }
  | { event: 'stdout' | 'stderr' | 'error'; value: string }
  | { event: 'close'; value: number | null };

/** The part of a ChildProcess that `Process` uses. */
class GuestChild extends EventEmitter {
  pid?: number;
  readonly stdout = new PassThrough();
  readonly stderr = new PassThrough();
  readonly stdin: Writable;
  readonly kill: (signal: NodeJS.Signals) => void;

  constructor(send: (message: object) => void) {
    super();
    this.kill = (signal) => send({ operation: 'kill', signal });
    this.stdin = new Writable({
      write(data: Buffer, _, done) {
        send({ operation: 'write', data: data.toString('base64') });
        done();
      },
    }).on('finish', () => send({ operation: 'end' }));
  }

  async receive({ event, value }: Report) {
    if (event === 'spawn') this.pid = value;
    else if (event === 'error') this.emit('error', new Error(value));
    else if (event !== 'close') this[event].write(value, 'base64');
    else {
      await Promise.all([finished(this.stdout.end()), finished(this.stderr.end())]);
      this.emit('close', value);
    }
  }
}

export class Guest implements Machine {
  readonly scratch: string;
  readonly rootless = false;
  /** Settles when the guest takes commands, or has failed to start. */
  readonly ready: Promise<this>;
  readonly #qemu: ChildProcess;
  readonly #ended: Promise<Error>;
  readonly #children: GuestChild[] = [];

  constructor() {
    need('qemu-system-x86_64', 'qemu-system-x86');
    need('kmod', 'kmod');
    const image = execFileSync('sh', [path.join(import.meta.dirname, 'guest-image.sh')], { encoding: 'utf8' }).trim();
    this.scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-guest-'));
    const consoleFile = path.join(this.scratch, 'console');
    writeFileSync(consoleFile, '');
    this.#qemu = spawn('setpriv', ['--pdeathsig', 'KILL', ...qemuCommand(image, this.scratch, consoleFile)]);
    this.#qemu.stdin!.on('error', () => {}); // `#ended` has the reason.

    this.#ended = Promise.all([text(this.#qemu.stderr!), once(this.#qemu, 'close')]).then(
      ([complaint]) => new Error(`The guest ended:\n${complaint}${readFileSync(consoleFile, 'utf8')}`),
    );
    this.ready = new Promise((resolve, reject) => {
      void this.#ended.then(reject);
      createInterface(this.#qemu.stdout!).on('line', (line) => {
        const { id, ...report } = JSON.parse(line);
        if (report.event === 'ready') resolve(this);
        else void this.#children[id]!.receive(report);
      });
    });
  }

  spawn(program: string, args: string[], { cwd, env = process.env }: SpawnOptions) {
    const id = this.#children.length;
    const child = new GuestChild((message) => this.#send({ id, ...message }));
    this.#children.push(child);
    void this.#ended.then((error) => child.emit('error', error));
    this.#send({ operation: 'spawn', id, program, args, cwd, env: { ...env, TMPDIR: '/run' } });
    return child as unknown as ChildProcess;
  }

  saved(file: string) {
    this.#send({ operation: 'touch', file });
  }

  async stop() {
    this.#qemu.kill('SIGKILL');
    await this.#ended;
    rmSync(this.scratch, { recursive: true, force: true });
  }

  #send(message: object) {
    this.#qemu.stdin!.write(`${JSON.stringify(message)}\n`);
  }
}

function qemuCommand(image: string, scratch: string, consoleFile: string) {
  const agent = path.join(import.meta.dirname, 'guest-agent.js');
  const variables = Object.entries({ image, scratch, agent, node: process.execPath }).map(([k, v]) => `${k}="${v}"`);
  return [
    ['qemu-system-x86_64', '-nodefaults', '-no-reboot', '-display', 'none'],
    // Emulation works everywhere. Kernels without 802.1Q are mostly virtual machines, where nested KVM may not.
    ['-accel', 'tcg', '-cpu', 'max', '-m', '1024'],
    ['-kernel', path.join(image, 'vmlinuz'), '-initrd', path.join(image, 'initrd')],
    ['-append', `console=ttyS0 quiet panic=-1 ${variables.join(' ')}`],
    ['-virtfs', 'local,path=/,mount_tag=root,security_model=none,readonly=on,multidevs=remap'],
    ['-virtfs', `local,path=${scratch},mount_tag=scratch,security_model=none`],
    ['-chardev', 'stdio,id=agent,signal=off', '-device', 'virtio-serial', '-device', 'virtserialport,chardev=agent'],
    ['-serial', `file:${consoleFile}`],
  ].flat();
}
