/** The two ways to make a proxy read its files: the user's script, and HAProxy's master socket. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const OUTPUT_KEPT = 4096;
/** A daemon that the script has started may hold its output open for good. */
const LAST_OUTPUT_MS = 100;

export interface ReloadOptions {
  readonly script: string | undefined;
  readonly masterSocket: string | undefined;
  readonly workingDir: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly timeoutMs: number;
}

async function runScript(script: string, { workingDir, env, timeoutMs }: ReloadOptions): Promise<void> {
  // In a group of its own, so that what it waits for ends with it.
  const child = spawn(script, { cwd: workingDir, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk: string) => (output = (output + chunk).slice(-OUTPUT_KEPT)));
    if (stream instanceof Socket) stream.unref();
  }
  const closed = Promise.allSettled([once(child, 'close')]);
  const limit = AbortSignal.timeout(timeoutMs);
  const kill = (): void => {
    if (child.pid) process.kill(-child.pid, 'SIGKILL');
  };
  limit.addEventListener('abort', kill);
  await once(child, 'exit').finally(() => limit.removeEventListener('abort', kill));
  if (child.exitCode === 0) return;
  await Promise.race([closed, sleep(LAST_OUTPUT_MS)]);
  const ending = child.signalCode
    ? `was killed by ${child.signalCode}`
    : `exited with status ${String(child.exitCode)}`;
  throw new Error(
    `${script} ${limit.aborted ? `did not end within ${timeoutMs} ms` : ending}${output.trim() && `: ${output.trim()}`}`,
  );
}

async function askMaster(path: string, timeoutMs: number): Promise<void> {
  const socket = connect({ path, signal: AbortSignal.timeout(timeoutMs) });
  socket.end('reload\n');
  const answer = await text(socket);
  if (!answer.startsWith('Success=1'))
    throw new Error(`HAProxy's master answered: ${answer.trim().slice(-OUTPUT_KEPT) || 'nothing'}`);
}

export async function reloadProxy(options: ReloadOptions): Promise<void> {
  const { script, masterSocket, timeoutMs } = options;
  if (masterSocket) await askMaster(masterSocket, timeoutMs);
  else if (script) await runScript(script, options);
}

export async function stopProxy(options: ReloadOptions): Promise<void> {
  if (options.script) await runScript(options.script, { ...options, env: { ...options.env, ROUTER_SHUTDOWN: 'true' } });
}
