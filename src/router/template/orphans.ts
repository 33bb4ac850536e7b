/**
 * A daemon that a reload script starts becomes a child of the container's first process. Node waits only for the
 * children that it has spawned, so there each reload would leave a zombie.
 */
import { ChildProcess } from 'node:child_process';
import { subscribe } from 'node:diagnostics_channel';
import { readdirSync } from 'node:fs';
import koffi from 'koffi';

const WNOHANG = 1;

/** For the rest of this process's life. Call it while it has no child. */
export function reapOrphans(): void {
  const waitpid = koffi.load(null).func('int waitpid(int, void *, int)');
  // Node would never learn that one of these has ended, if it were waited for here.
  const spawned = new Set<ChildProcess>();
  subscribe('child_process', (message) => {
    const child = typeof message === 'object' && message !== null && 'process' in message && message.process;
    if (child instanceof ChildProcess) spawned.add(child);
  });
  process.on('SIGCHLD', () => {
    for (const child of spawned) {
      if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) spawned.delete(child);
    }
    const own = new Set(Array.from(spawned, ({ pid }) => pid));
    for (const pid of readdirSync('/proc').map(Number)) if (pid > 1 && !own.has(pid)) waitpid(pid, null, WNOHANG);
  });
}
