/** What the kernel's answers mean for a request and its reply. */
import type { KernelFinding, NodeAddress, Way } from '../api/findings/kernel.ts';
import { mendingManifest } from './mend.ts';
import { fault, warning, type Path, type Remark, type Step } from './model.ts';

/** An address on loopback or a dummy interface, as for anycast, may be reached by any interface. */
export function isUnwired({ dev, dummy }: NodeAddress): boolean {
  return dev === 'lo' || dummy === true;
}

export function judgeArrival(arrival: NodeAddress): Remark[] {
  const { dev, link, uplink, address } = arrival;
  if (link === 'up' || isUnwired(arrival)) return [];
  const subject = uplink === undefined ? `${dev}, which has ${address},` : `${dev}, the interface of Uplink/${uplink},`;
  return [fault('listener', 'uplink-down', `${subject} ${link === 'down' ? 'is down' : 'has no carrier'}`)];
}

/** `what` names the destination. */
export function judgeWay(step: Step, what: string, way: Way): Remark[] {
  if (!way.fault) return [];
  const culprit = way.route?.owner ?? (way.fault.code === 'no-route' ? undefined : way.rule?.owner);
  const message = `${what} cannot be reached: ${way.fault.message}${culprit === undefined ? '' : ` (${culprit})`}`;
  return [fault(step, way.fault.code, message)];
}

export function judgeWayBack(node: KernelFinding, arrival: NodeAddress, back: NonNullable<Path['back']>): Remark[] {
  const client = back.anyClient ? 'a client beyond the gateways' : `the client ${back.to}`;
  const stray = (back.devs ?? [back.dev]).find((dev) => dev !== arrival.dev);
  const remarks = judgeWay('back', client, back);
  if (!back.fault && !back.local && stray !== undefined && !isUnwired(arrival) && arrival.link === 'up') {
    const filtered = arrival.strictFilter ? ', so its strict rp_filter drops the request' : '';
    const verb = back.devs ? 'may leave' : 'leaves';
    const message = `the request comes in on ${arrival.dev}, but the reply to ${client} ${verb} by ${stray}${filtered}`;
    remarks.push({ ...fault('back', 'wrong-return-uplink', message), mend: mendingManifest(node, arrival, back) });
  }
  // A network with no gateway serves its neighbours well, and nobody has said that the client is not one of them.
  return back.anyClient
    ? remarks.map(({ step, code, message }) => warning(step, code, `${message}; name yours with --from`))
    : remarks;
}
