/** Where a host's commands run: under this kernel, or under a guest's. */
import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { tmpdir } from 'node:os';

export interface Machine {
  /** A folder that both the tests and the commands can write, under one path. */
  scratch: string;
  rootless: boolean;
  spawn(program: string, args: string[], options: SpawnOptions): ChildProcess;
  /** Tells the commands that watch a file that the test has saved it. */
  saved?(file: string): void;
}

export const thisMachine: Machine = { scratch: tmpdir(), rootless: process.getuid!() !== 0, spawn };
