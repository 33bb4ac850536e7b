/**
 * Reaches the process that a reload has started. Its predecessor accepts on the same socket until it has acted on its
 * signal, which may be well after the script has ended, and a change that was made there would end with it.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { SHOW_EXACT_INFO, startTimeOf } from '../../../haproxy/inventory.ts';
import type { RuntimeSocket } from '../../../haproxy/runtime.ts';
import { parseInfo } from '../../../haproxy/stats.ts';

const PATIENCE_MS = 5000;
const POLL_MS = 10;

/** The fields of `show info`, with `socket` left connected to that process. Undefined if only others have answered. */
export async function reachSuccessor(
  socket: RuntimeSocket,
  reloadBegan: Date,
): Promise<Record<string, string> | undefined> {
  const deadline = performance.now() + PATIENCE_MS;
  while (performance.now() < deadline) {
    const [reply = ''] = await socket.run([SHOW_EXACT_INFO]);
    const info = parseInfo(reply);
    const isOlder = (startTimeOf(info) ?? reloadBegan) < reloadBegan;
    if (!isOlder && info.Stopping !== '1') return info;
    socket.close();
    await sleep(POLL_MS);
  }
  return undefined;
}
