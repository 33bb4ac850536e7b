/** A probe is a new TCP connection: it takes today's routes there and back, and needs no answer to ping. */
import { connect, isIP, type Socket } from 'node:net';
import { joinPort } from '../../api/ip.ts';

export interface Probe {
  readonly host: string;
  readonly port: number;
}

/** After a change, a neighbour or a switch port may take a moment. This leaves as long again for the undo. */
export const PATIENCE_MS = { before: 2000, after: 5000 } as const;
const ATTEMPT_EVERY_MS = 250;

export function describeProbes(probes: readonly Probe[]): string {
  return probes.map(({ host, port }) => joinPort(host, port)).join(', ');
}

/** Attempts overlap, so that one lost packet costs little and a slow path still gets the whole time. */
function passes({ host, port }: Probe, patienceMs: number): Promise<boolean> {
  return new Promise((resolve) => {
    const attempts: Socket[] = [];
    let resolving = false;
    const finish = (passed: boolean): void => {
      clearInterval(repeat);
      clearTimeout(deadline);
      for (const socket of attempts) socket.destroy();
      resolve(passed);
    };
    const attempt = (): void => {
      // A name lookup cannot be cancelled, and takes one of the few threads that the undo's files need too.
      if (resolving) return;
      resolving = isIP(host) === 0;
      const socket = connect({ host, port }, () => finish(true));
      attempts.push(socket.on('lookup', () => (resolving = false)).on('error', () => undefined));
    };
    const repeat = setInterval(attempt, ATTEMPT_EVERY_MS);
    const deadline = setTimeout(finish, patienceMs, false);
    attempt();
  });
}

export async function tryProbes(
  probes: readonly Probe[],
  patienceMs: number,
): Promise<{ passed: Probe[]; failed: Probe[] }> {
  const results = await Promise.all(probes.map((probe) => passes(probe, patienceMs)));
  return { passed: probes.filter((_, index) => results[index]), failed: probes.filter((_, index) => !results[index]) };
}
