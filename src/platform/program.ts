/** Runs a hook, Helm or another program to its end, within limits, and leaves none of its processes behind. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Program {
  /** For errors. */
  readonly title: string;
  readonly command: readonly string[];
  readonly cwd?: string;
  /** Nothing is inherited. */
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly input?: string;
  readonly timeoutMs: number;
  /** More standard output than this fails the run. */
  readonly maxOutputBytes?: number;
}

export interface Ended {
  /** Not 0 if it failed; 128 for a signal. */
  readonly status: number;
  readonly stdout: string;
  /** Only its end. */
  readonly stderr: string;
}

const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
const STDERR_KEPT = 16 * 1024;
const MESSAGE_KEPT = 1000;
/** A process that has left the group may hold the output open for good. */
const LAST_OUTPUT_MS = 1000;
/** The shell's input is a pipe from this process, which ends however this process does. */
const WATCHDOG = 'read -r _ || kill -KILL "-$0"';

/** Rejects at a limit or an abort, and only once the program has ended. */
export async function runProgram(program: Program, signal: AbortSignal): Promise<Ended> {
  const { title, command, cwd, env, input, timeoutMs, maxOutputBytes = MAX_OUTPUT_BYTES } = program;
  const [file = '', ...args] = command;
  signal.throwIfAborted();
  const child = spawn(file, args, { cwd, env, detached: true });
  await once(child, 'spawn').catch((error: unknown) => {
    const { code = '' } = error as NodeJS.ErrnoException;
    const cause = code === 'ENOENT' ? `${file}, or the interpreter in its first line, is missing` : code;
    throw new Error(`cannot start ${title}: ${cause}`, { cause: error });
  });
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG, String(child.pid)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const killed = Promise.allSettled([once(watchdog, 'close')]);
  let limit: string | undefined;
  const end = (): void => {
    watchdog.stdin.destroy();
    child.kill('SIGKILL');
  };
  const exceed = (which: string): void => {
    limit ??= which;
    end();
  };

  const chunks: Buffer[] = [];
  let bytes = 0;
  let stderr = '';
  child.stdout.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > maxOutputBytes) exceed(`printed more than the limit of ${maxOutputBytes / 1024} KiB`);
    else chunks.push(chunk);
  });
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (stderr = (stderr + chunk).slice(-STDERR_KEPT)));
  // A program need not read its input.
  child.stdin.on('error', () => undefined).end(input);

  const timer = setTimeout(() => exceed(`did not end within its limit of ${timeoutMs / 1000} s`), timeoutMs);
  signal.addEventListener('abort', end);
  if (signal.aborted) end();
  const closed = once(child, 'close');
  await once(child, 'exit');
  clearTimeout(timer);
  signal.removeEventListener('abort', end);
  end();
  await Promise.all([killed, Promise.race([closed, sleep(LAST_OUTPUT_MS, undefined, { ref: false })])]);
  child.stdout.destroy();
  child.stderr.destroy();

  signal.throwIfAborted();
  if (limit) throw new Error(`${title} ${limit}`);
  return { status: child.exitCode ?? 128, stdout: Buffer.concat(chunks).toString(), stderr };
}

/** Throws unless the program has succeeded. The error quotes the end of its standard error. */
export function checkEnded(title: string, { status, stderr }: Ended): void {
  if (status === 0) return;
  const said = stderr.trim().slice(-MESSAGE_KEPT);
  throw new Error(`${title} exited with status ${status}${said && `: ${said}`}`);
}

/** The standard output of a program that must succeed. */
export async function outputOf(program: Program, signal: AbortSignal): Promise<string> {
  const ended = await runProgram(program, signal);
  checkEnded(program.title, ended);
  return ended.stdout;
}
