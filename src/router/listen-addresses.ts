/** The addresses that the HTTP and HTTPS ports are opened on. */
import { formatIp, isIpv6LinkLocal, parseIp, parsePeerAddress } from '../api/ip.ts';
import type { Environment } from '../haproxy/environment.ts';
import type { RouterSettings } from './settings.ts';

/** Those of the settings: canonical, and each once. On an uplink there are none until it has told its own. */
export function listenAddresses({ bindAddresses, uplink }: RouterSettings, { hasIpv6 }: Environment): string[] {
  if (uplink !== undefined) return [];
  if (bindAddresses.length === 0) return hasIpv6 ? ['0.0.0.0', '::'] : ['0.0.0.0'];
  const canonical = bindAddresses.map((text) => {
    const address = parseIp(text);
    if (address === undefined) throw new Error(`the bind address ${JSON.stringify(text)} is not an IP address`);
    return formatIp(address);
  });
  return [...new Set(canonical)];
}

/** Canonical, sorted, and each once. It leaves out what stands for every address, or cannot be bound with no zone. */
export function specificAddresses(texts: readonly string[]): string[] {
  const ips = texts.flatMap((text) => parsePeerAddress(text.trim()) ?? []);
  return [...new Set(ips.filter((ip) => Number(ip) !== 0 && !isIpv6LinkLocal(ip)).map(formatIp))].sort();
}
