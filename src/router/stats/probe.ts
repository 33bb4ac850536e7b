/** Asks the HTTP port as a client would. */
import { pageAnswers } from '../../telemetry/probe.ts';
import { HEALTH_PATH } from '../observation.ts';
import type { RouterSettings } from '../settings.ts';

function answers(bound: string, { httpPort: port, proxyProtocol }: RouterSettings): Promise<boolean> {
  const host = bound === '0.0.0.0' ? '127.0.0.1' : bound === '::' ? '::1' : bound;
  // From the same address, so that one which has moved to another host fails, and is not asked there.
  return pageAnswers({ host, port, localAddress: host }, HEALTH_PATH, proxyProtocol);
}

/** Undefined if it answers. An uplink's addresses are bound whether or not the host has them, so each is asked. */
export async function httpPortFault(bound: readonly string[], settings: RouterSettings): Promise<string | undefined> {
  const asked = settings.uplink === undefined ? bound.slice(0, 1) : bound;
  const answered = await Promise.all(asked.map((address) => answers(address, settings)));
  if (answered.includes(true) && !answered.includes(false)) return undefined;
  const silent = settings.uplink === undefined ? '' : asked.filter((_, index) => !answered[index]).join(', ');
  return `the HTTP port does not answer${silent && ` on ${silent}`}`;
}
