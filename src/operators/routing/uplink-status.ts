/** An Uplink's status for each node, small enough for etcd whatever the nodes say. */
import { MAX_NODE_ADDRESSES, type UplinkNodeStatus } from '../../api/uplink.ts';

const [MAX_NODES, MAX_MESSAGES, MAX_MESSAGE_LENGTH] = [1000, 50, 400];

function byName(a: UplinkNodeStatus, b: UplinkNodeStatus): number {
  return a.name < b.name ? -1 : 1;
}

/** Where there is too much, the nodes that are not ready come first, and then those with a warning. */
export function boundNodes(nodes: readonly UplinkNodeStatus[]): UplinkNodeStatus[] {
  const rank = ({ ready, message }: UplinkNodeStatus): number => (message ? Number(ready) : 2 + Number(ready));
  return nodes
    .toSorted((a, b) => rank(a) - rank(b) || byName(a, b))
    .slice(0, MAX_NODES)
    .map(({ name, ready, addresses = [], message }, index) => ({
      name,
      ready,
      addresses: addresses.length > 0 ? addresses.slice(0, MAX_NODE_ADDRESSES) : undefined,
      message: message && index < MAX_MESSAGES ? message.slice(0, MAX_MESSAGE_LENGTH) : undefined,
    }))
    .sort(byName);
}
