/** The Lease of the platform, and how to find the pod that holds it. */
import { randomUUID } from 'node:crypto';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { PLATFORM_NAMESPACE } from '../api/module.ts';
import type { Lease } from '../kube/kinds.ts';

export const LEADER_LEASE = { name: 'deckhouse-leader-election', namespace: PLATFORM_NAMESPACE };
export const LEASE_SECONDS = 35;

export interface LeaderPod {
  readonly name: string;
  readonly ip: string;
  readonly namespace: string;
}

/** A pod's is Deckhouse's, which tools parse. A container that restarts has the same one, and so leads again at once. */
export function identityOf({ POD_NAME, POD_IP, POD_NAMESPACE = PLATFORM_NAMESPACE }: NodeJS.ProcessEnv): string {
  if (POD_NAME && POD_IP) return `${POD_NAME}.${POD_IP.replace(/[.:]/g, '-')}.${POD_NAMESPACE}.pod`;
  return `${POD_NAME || hostname()}_${randomUUID()}`;
}

export function leaderPodOf(lease: Lease | undefined): LeaderPod | undefined {
  const [, name, dashed = '', namespace] =
    /^(.+)\.([\da-f-]+)\.([^.]+)\.pod\b/.exec(lease?.spec.holderIdentity ?? '') ?? [];
  const ip = ['.', ':'].map((mark) => dashed.replaceAll('-', mark)).find(isIP);
  return name && ip && namespace ? { name, ip, namespace } : undefined;
}
