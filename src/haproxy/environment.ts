/** What the machine lets a HAProxy that this process starts do. */
import { existsSync, readFileSync } from 'node:fs';

const NOBODY = 65_534;
/** CAP_KILL, to signal a process of another user, then CAP_SETGID and CAP_SETUID. */
const SWITCH_USER = (1n << 5n) | (1n << 6n) | (1n << 7n);

export interface Environment {
  readonly fileLimit: number;
  readonly hasIpv6: boolean;
  /** The user and group to become once the ports are bound. Absent unless this process is root and can switch. */
  readonly unprivilegedId: number | undefined;
}

function readOwn(file: string): string {
  return readFileSync(`/proc/self/${file}`, 'utf8');
}

/** A user namespace often maps one ID only. */
function mapsNobody(file: 'uid_map' | 'gid_map'): boolean {
  return [...readOwn(file).matchAll(/(\d+) +\d+ +(\d+)/g)].some(
    ([, first, count]) => Number(first) <= NOBODY && NOBODY < Number(first) + Number(count),
  );
}

function canBecomeNobody(): boolean {
  const capabilities = BigInt(`0x${/^CapEff:\s*(\w+)/m.exec(readOwn('status'))?.[1] ?? '0'}`);
  return (
    process.geteuid?.() === 0 &&
    (capabilities & SWITCH_USER) === SWITCH_USER &&
    mapsNobody('uid_map') &&
    mapsNobody('gid_map')
  );
}

export function readEnvironment(): Environment {
  return {
    fileLimit: Number(/^Max open files +\d+ +(\d+)/m.exec(readOwn('limits'))?.[1]),
    hasIpv6: existsSync('/proc/self/net/if_inet6'),
    unprivilegedId: canBecomeNobody() ? NOBODY : undefined,
  };
}
