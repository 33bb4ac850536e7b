/** What a stopping HAProxy still has to do. A reply that is not understood counts as work. */
import { SHOW_FILES, SHOW_INFO, SHOW_STREAMS } from './commands.ts';
import type { RuntimeSocket } from './runtime.ts';

/** Whether it has stopped listening, and how many clients are connected. Cheap, however many are. */
export async function readClients(runtime: RuntimeSocket): Promise<{ stopping: boolean; clients: number }> {
  const [info = ''] = await runtime.run([SHOW_INFO]);
  return { stopping: /^Stopping: 1$/m.test(info), clients: Number(/^CurrConns: (\d+)$/m.exec(info)?.[1] ?? Infinity) };
}

/** The runtime socket's own connections belong to the frontend GLOBAL. */
function isOwn(line: string): boolean {
  return line.includes(' fe=GLOBAL ');
}

/** A request has an `h1s` from its first byte, long before it has a stream. */
function isSilent(file: string): boolean {
  return / mux=H1 .* \.ibuf=0@.* \.obuf=0@/.test(file) && !file.includes(' h1s=');
}

/** Whether there is no stream, no half-received request, and no byte that HAProxy has yet to send. */
export async function hasOnlySilentClients(runtime: RuntimeSocket): Promise<boolean> {
  const [streams = ''] = await runtime.run([SHOW_STREAMS]);
  if (!streams.split('\n').every(isOwn)) return false;
  const [files = ''] = await runtime.run([SHOW_FILES]);
  const clients = files.split('\n').filter((file) => file.includes(' back=0 ') && !isOwn(file));
  return clients.length > 0 && clients.every(isSilent) && !/ \.obuf=[1-9]/.test(files);
}
