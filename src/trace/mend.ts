/** The manifest that makes replies leave by the interface that has their source address. */
import { dump } from 'js-yaml';
import type { NodeAddress, Way } from '../api/findings/kernel.ts';
import { bitsOf, contains, formatIp, maskIp } from '../api/ip.ts';
import { DECKHOUSE_API_VERSION } from '../api/routing-table.ts';
import { TABLES } from '../netlink/entries.ts';
import { toIp } from '../node/resolve/declaration.ts';
import { HOSTNAME_LABEL } from '../node/resolve/node.ts';

const USUAL_PRIORITY = 1000;
const MAIN_RULE_PRIORITY = 32766;

export function firstOfSubnet({ address, length }: NodeAddress): string {
  const network = maskIp(toIp(address), length);
  return formatIp(typeof network === 'number' ? network + 1 : network + 1n);
}

/** An Uplink lets the main table's own routes and all earlier rules win, so against those it takes a rule that comes first. */
function objectsFor(node: string, arrival: NodeAddress, back: Way, gateway: string | undefined): object[] {
  const { dev, address, uplink } = arrival;
  const metadata = {
    name: `${node}-${dev}`
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .replace(/^-|-$/g, ''),
  };
  const nodeSelector = { [HOSTNAME_LABEL]: node };
  const priority = back.rule?.priority ?? MAIN_RULE_PRIORITY;
  const matched = back.route?.destination;
  const byDefault = matched === undefined || matched.endsWith('/0');
  if (gateway && byDefault && back.table === TABLES.main && priority >= MAIN_RULE_PRIORITY && uplink === undefined) {
    const spec = { nodeSelector, interface: dev, gateways: [gateway] };
    return [{ apiVersion: 'fairlead.io/v1alpha1', kind: 'Uplink', metadata, spec }];
  }
  const bits = bitsOf(toIp(address));
  const destination = byDefault || !gateway ? `${back.to}/${bits}` : matched;
  const rule = {
    priority: Math.max(Math.min(USUAL_PRIORITY, priority - 1), 1),
    selectors: { from: [`${address}/${bits}`], to: [destination] },
    actions: { lookup: { routingTableName: metadata.name } },
  };
  const head = (kind: string): object => ({ apiVersion: DECKHOUSE_API_VERSION, kind, metadata });
  return [
    { ...head('RoutingTable'), spec: { nodeSelector, routes: [{ destination, ...(gateway && { gateway }), dev }] } },
    { ...head('IPRuleSet'), spec: { nodeSelector, rules: [rule] } },
  ];
}

export function mendingManifest(node: string, arrival: NodeAddress, back: Way): string {
  const isNeighbour = contains({ address: toIp(arrival.address), length: arrival.length }, toIp(back.to));
  const gateway = isNeighbour ? undefined : (arrival.gateway ?? firstOfSubnet(arrival));
  const documents = objectsFor(node, arrival, back, gateway).map((object) =>
    dump(object, { noRefs: true, flowLevel: 'kind' in object && object.kind === 'Uplink' ? 2 : 3, lineWidth: -1 }),
  );
  const guessed = gateway !== undefined && arrival.gateway === undefined;
  return (
    (guessed ? `# No route has a gateway on ${arrival.dev}, so check that it is ${gateway}.\n` : '') +
    documents.join('---\n')
  );
}
