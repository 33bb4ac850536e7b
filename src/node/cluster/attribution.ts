/** Which of a node's objects something in the kernel belongs to. */
import { describeRule } from '../describe.ts';
import type { Host } from '../host.ts';
import { readAllButRoutes } from '../kernel/read.ts';
import { UPLINK_PRIORITIES, type Obstacle } from '../model.ts';
import { ownsAddress, ownsLink } from '../ownership.ts';
import type { Declaration } from '../resolve/declaration.ts';
import { RouteIndex } from '../route-index.ts';

/** By entry, not by origin, since an entry that two objects ask for has the origin of only one. */
export function obstaclesOf(declaration: Declaration | undefined, obstacles: readonly Obstacle[]): Obstacle[] {
  if (!declaration || obstacles.length === 0) return [];
  const [routes, rules] = [new RouteIndex(declaration.routes), new Set(declaration.rules.map(describeRule))];
  return obstacles.filter(({ kind, entry, origin }) =>
    declaration.uplink
      ? origin === declaration.origin
      : kind === 'route'
        ? routes.indexOf(entry) >= 0
        : kind === 'rule' && rules.has(describeRule(entry)),
  );
}

/** In a cluster, only an Uplink makes a VLAN, an address, or a rule that passes default routes over. */
export async function hasUplinkEntries({ socket, record }: Host): Promise<boolean> {
  const { links, addresses, rules } = await readAllButRoutes(socket);
  const own = rules.filter(({ protocol, priority }) => protocol === record.id && priority === UPLINK_PRIORITIES.main);
  return (
    own.some(({ suppressPrefixLength }) => suppressPrefixLength === 0) ||
    addresses.some((held) => ownsAddress(record, held)) ||
    links.all.some((link) => ownsLink(record, link))
  );
}
