/** What both route formats demand of a gateway. Every address here has already passed its own field's check. */
import { isIpv6LinkLocal, parseIp, type Family } from './ip.ts';

export function familyOfText(addressOrPrefix: string): Family {
  return addressOrPrefix.includes(':') ? 6 : 4;
}

export function gatewayProblem(gateway: string, dev: string | undefined, destination: string): string | undefined {
  const family = familyOfText(gateway);
  if (destination !== 'default' && family !== familyOfText(destination)) {
    return `${gateway} is IPv${family}, but destination ${destination} is IPv${familyOfText(destination)}`;
  }
  if (dev !== undefined) return undefined;
  const address = parseIp(gateway) ?? 0;
  if (isIpv6LinkLocal(address)) return `${gateway} is link-local, so the route needs a dev too`;
  return Number(address) === 0 ? `${gateway} means no gateway, so the route needs a dev` : undefined;
}
