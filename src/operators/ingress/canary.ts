/** Asks each ready router for a page, on the address and port where clients reach it. */
import type { PublicObject } from '../../kube/routing.ts';
import { isReady, variableOf, type Pod } from './kinds.ts';
import { listed } from './problem.ts';

export interface Target {
  readonly pod: string;
  readonly host: string;
  readonly port: number;
  readonly proxyProtocol: boolean;
}

export type Probe = (target: Target) => Promise<boolean>;

export interface CanaryResult {
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
}

/** By each pod's own settings, which during a rollout are not the shard's. */
export function targetsOf(pods: readonly Pod[], uplinkOf: (name: string) => PublicObject | undefined): Target[] {
  return pods.filter(isReady).flatMap((pod) => {
    const uplink = variableOf(pod, 'ROUTER_UPLINK');
    const onUplink = uplinkOf(uplink ?? '')?.status?.nodes?.find(({ name }) => name === pod.spec.nodeName);
    const host = uplink ? onUplink?.addresses?.[0] : pod.status?.podIP;
    const port = Number(variableOf(pod, 'ROUTER_SERVICE_HTTP_PORT'));
    const proxyProtocol = variableOf(pod, 'ROUTER_USE_PROXY_PROTOCOL') === 'true';
    return host && port ? [{ pod: pod.metadata.name, host, port, proxyProtocol }] : [];
  });
}

export async function runCanary(targets: readonly Target[], answers: Probe): Promise<CanaryResult> {
  if (targets.length === 0) return { status: 'Unknown', reason: 'NoRouterToCheck', message: 'no router is ready' };
  const answered = await Promise.all(targets.map(async (target) => (await answers(target)) || answers(target)));
  const silent = targets
    .filter((_, index) => !answered[index])
    .map(({ pod, host, port }) => `${pod} (${host} port ${port})`);
  return silent.length === 0
    ? { status: 'True', reason: 'CanaryChecksSucceeding', message: 'every ready router answers on its HTTP port' }
    : { status: 'False', reason: 'CanaryChecksFailing', message: `the operator gets no answer from ${listed(silent)}` };
}
