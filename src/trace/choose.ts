/** Which of a cluster's routers a request would reach. */
import { fault, type Remark, type Request } from './model.ts';
import { findAddress, listensOn, type Stop } from './walk.ts';

export interface RouterPod extends Stop {
  readonly hostNetwork: boolean;
  readonly hostIp: string | undefined;
}

/** Those that pass, or all if none does. */
export function narrow<T>(items: readonly T[], passes: (item: T) => boolean): readonly T[] {
  return items.some(passes) ? items.filter(passes) : items;
}

/** A Service leads from a node's address to a router with a network of its own. */
function has({ kernel, finding, address, hostIp, hostNetwork }: RouterPod, to: string): boolean {
  if (kernel) return findAddress(kernel.overview, to) !== undefined && listensOn(finding.router, to);
  if (!hostNetwork) return to === address || to === hostIp;
  return finding.router.addresses.includes(to) || (to === hostIp && listensOn(finding.router, to));
}

/** Without its node's agent, a router on every address may have any. */
function mayHave({ kernel, hostNetwork, finding }: RouterPod, to: string): boolean {
  return hostNetwork && !kernel && listensOn(finding.router, to);
}

export function chooseRouters(
  pods: readonly RouterPod[],
  request: Request,
  to: string | undefined,
): readonly RouterPod[] {
  const onPort = ({ finding, hostNetwork }: RouterPod): boolean =>
    !hostNetwork || finding.router.ports[request.scheme] === request.port;
  const matches = ({ finding }: RouterPod): boolean => finding.route !== undefined;
  const refuses = ({ finding }: RouterPod): boolean =>
    finding.nearMisses.some(({ cause, wouldWin }) => wouldWin && cause !== 'other-shard');
  // With no address, a load balancer may lead to any port.
  if (to === undefined) return [matches, refuses, onPort].reduce(narrow, pods);
  const sure = pods.filter((pod) => has(pod, to));
  return [onPort, matches, refuses].reduce<readonly RouterPod[]>(
    narrow,
    sure.length > 0 ? sure : pods.filter((pod) => mayHave(pod, to)),
  );
}

/** A route that is outside one shard is in none only if every other was asked, and none has it. */
export function amongShards(remark: Remark, stop: Stop, all: readonly Stop[], allAnswered: boolean): Remark {
  if (remark.code !== 'no-shard') return remark;
  const misses = stop.finding.nearMisses.filter(({ cause, wouldWin }) => cause === 'other-shard' && wouldWin);
  const serving = all.filter(({ finding: { route } }) =>
    misses.some(({ namespace, name }) => route?.namespace === namespace && route.name === name),
  );
  const shards = [...new Set(serving.map(({ finding }) => finding.router.name))].join(', ');
  if (shards) return { ...remark, code: 'other-shard', message: `${remark.message}; the shard ${shards} has it` };
  return allAnswered
    ? { ...remark, message: `${remark.message}; no other shard has it` }
    : { ...remark, code: 'not-asked', message: `${remark.message}; a router that did not answer may have it` };
}

export function noneListens(to: string, allAnswered: boolean): Remark {
  return allAnswered
    ? fault(
        'listener',
        'no-listener',
        `no router listens on ${to}. If that is a load balancer's address, name a node's`,
      )
    : fault('listener', 'not-asked', `no router that answered listens on ${to}`);
}
