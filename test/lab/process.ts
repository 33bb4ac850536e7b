import { spawnSync, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { expect } from 'vitest';
import { thisMachine } from './machine.ts';

export interface Result {
  status: number | null;
  stdout: string;
  stderr: string;
}

/** A test never skips: without its component it fails, and says what to install. */
export function need(program: string, debianPackage: string) {
  if (spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0) {
    throw new Error(`${program} is missing: install the package ${debianPackage}, or run npm test, which does`);
  }
}

/** A process that a test started, with everything that it has printed. */
export class Process {
  stdout = '';
  stderr = '';
  readonly child: ChildProcess;
  readonly done: Promise<Result>;

  constructor([program, ...args]: string[], options: SpawnOptions = {}, machine = thisMachine) {
    this.child = machine.spawn(program, args, options);
    this.child.stdout?.setEncoding('utf8').on('data', (text) => (this.stdout += text));
    this.child.stderr?.setEncoding('utf8').on('data', (text) => (this.stderr += text));
    this.child.stdin?.on('error', () => {}); // It may exit without reading its input.
    this.done = new Promise((resolve, reject) => {
      this.child.on('error', reject);
      this.child.on('close', (status) => resolve({ status, stdout: this.stdout, stderr: this.stderr }));
    });
  }

  get pid() {
    return this.child.pid!;
  }

  /** Waits until either stream has printed a match. */
  async printed(pattern: string | RegExp) {
    let ended = false;
    void this.done.then(() => (ended = true));
    const matches = (text: string) => (typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text));
    await expect
      .poll(() => this.stdout + this.stderr)
      .toSatisfy((text: string) => ended || matches(text), `to match ${pattern}`);
    expect(this.stdout + this.stderr).toMatch(pattern);
  }

  stop(signal: NodeJS.Signals = 'SIGTERM') {
    this.child.kill(signal);
    return this.done;
  }
}
