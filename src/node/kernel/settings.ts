/** What /proc says of the kernel. A container may read it too. */
import { readFileSync } from 'node:fs';

export function currentBootId(): string {
  return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
}

/** `net.ipv4.conf.DEV.NAME`, or nothing if there is no such interface. */
export function ipv4Setting(dev: string, name: 'rp_filter' | 'promote_secondaries'): number | undefined {
  try {
    return Number(readFileSync(`/proc/sys/net/ipv4/conf/${dev}/${name}`, 'utf8'));
  } catch {
    return undefined;
  }
}
