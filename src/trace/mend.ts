/** The manifest that makes replies leave by the interface that has their source address. */
import { dump } from 'js-yaml';
import type { KernelFinding, NodeAddress, Way } from '../api/findings/kernel.ts';
import { familyOfText } from '../api/gateway.ts';
import { bitsOf, contains, formatIp, maskIp } from '../api/ip.ts';
import { DECKHOUSE_API_VERSION } from '../api/routing-table.ts';
import { FAIRLEAD_API_VERSION } from '../api/uplink.ts';
import { TABLES } from '../netlink/entries.ts';
import { toIp } from '../node/resolve/declaration.ts';
import { HOSTNAME_LABEL } from '../node/resolve/node.ts';

const USUAL_PRIORITY = 1000;
const MAIN_RULE_PRIORITY = 32766;
/** No manifest with this in it is valid, so it cannot be applied by mistake. */
const UNKNOWN_GATEWAY = 'GATEWAY';

export function firstOfSubnet({ address, length }: NodeAddress): string {
  const network = maskIp(toIp(address), length);
  return formatIp(typeof network === 'number' ? network + 1 : network + 1n);
}

function covers({ address, length }: NodeAddress, other: string): boolean {
  return contains({ address: toIp(address), length }, toIp(other));
}

/** `subnets` are the interface's addresses of one family. A floating address has no subnet of its own. */
function gatewayOf(arrival: NodeAddress, subnets: readonly NodeAddress[]): { gateway: string; note?: string } {
  if (arrival.gateway !== undefined) return { gateway: arrival.gateway };
  const [widest = arrival] = subnets
    .filter((each) => covers(each, arrival.address))
    .sort((a, b) => a.length - b.length);
  const guess = firstOfSubnet(widest);
  const lack = `No route has a gateway on ${arrival.dev}`;
  return covers(widest, guess) && subnets.every(({ address }) => address !== guess)
    ? { gateway: guess, note: `${lack}, so check that it is ${guess}.` }
    : { gateway: UNKNOWN_GATEWAY, note: `${lack}: put its address in the place of ${UNKNOWN_GATEWAY}.` };
}

function metadataOf(...words: string[]): { name: string } {
  return {
    name: words
      .join('-')
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, '-')
      .slice(-253)
      .replace(/^-|-$/g, ''),
  };
}

/** A wider destination would also take what narrower routes of the main table now do, such as the way to pods. */
function forOneClient(node: string, { dev, address }: NodeAddress, back: Way, gateway: string | undefined): object[] {
  const [bits, metadata] = [bitsOf(toIp(address)), metadataOf(node, dev, back.to)];
  const [destination, nodeSelector] = [`${back.to}/${bits}`, { [HOSTNAME_LABEL]: node }];
  const rule = {
    priority: Math.max(Math.min(USUAL_PRIORITY, (back.rule?.priority ?? MAIN_RULE_PRIORITY) - 1), 1),
    selectors: { from: [`${address}/${bits}`], to: [destination] },
    actions: { lookup: { routingTableName: metadata.name } },
  };
  const head = (kind: string): object => ({ apiVersion: DECKHOUSE_API_VERSION, kind, metadata });
  return [
    { ...head('RoutingTable'), spec: { nodeSelector, routes: [{ destination, ...(gateway && { gateway }), dev }] } },
    { ...head('IPRuleSet'), spec: { nodeSelector, rules: [rule] } },
  ];
}

function format(objects: readonly object[], flowLevel: number, notes: readonly (string | undefined)[]): string {
  const comments = notes.flatMap((note) => (note === undefined ? [] : `# ${note}\n`)).join('');
  return comments + objects.map((object) => dump(object, { noRefs: true, flowLevel, lineWidth: -1 })).join('---\n');
}

/** An Uplink lets the main table's own routes and all earlier rules win, so against those it takes a rule that comes first. */
export function mendingManifest({ node, addresses }: KernelFinding, arrival: NodeAddress, back: Way): string {
  const onLink = addresses.filter(({ dev }) => dev === arrival.dev);
  const subnets = onLink.filter(({ address }) => familyOfText(address) === familyOfText(arrival.address));
  if (subnets.some((each) => covers(each, back.to))) return format(forOneClient(node, arrival, back, undefined), 3, []);

  const { gateway, note } = gatewayOf(arrival, subnets);
  const isByDefault =
    back.table === TABLES.main &&
    back.route?.destination.endsWith('/0') &&
    (back.rule?.priority ?? 0) >= MAIN_RULE_PRIORITY;
  const uplink = onLink.find((each) => each.uplink !== undefined)?.uplink;
  if (isByDefault && uplink === undefined) {
    const spec = { nodeSelector: { [HOSTNAME_LABEL]: node }, interface: arrival.dev, gateways: [gateway] };
    return format(
      [{ apiVersion: FAIRLEAD_API_VERSION, kind: 'Uplink', metadata: metadataOf(node, arrival.dev), spec }],
      2,
      [note],
    );
  }
  const forAll = isByDefault
    ? `give Uplink/${uplink ?? ''} this address and its gateway`
    : `narrow the route or rule that decides now (${back.route?.owner ?? 'not known'})`;
  return format(forOneClient(node, arrival, back, gateway), 3, [note, `This is for one client. For all, ${forAll}.`]);
}
