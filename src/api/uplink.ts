/** Fairlead's Uplink: a network that nodes answer on, with replies leaving the way they came. */
import * as z from 'zod';
import { checkedText, integer, interfaceName, objectMeta, quote, stringMap, U32_MAX } from './fields.ts';
import { familyOfText } from './gateway.ts';
import { contains, formatPrefix, isIpv6LinkLocal, maskIp, networkOf, parseIp, parsePrefix } from './ip.ts';
import type { Ip, Prefix } from './ip.ts';
import type { FieldPath } from './problem.ts';

export const FAIRLEAD_API_VERSION = 'fairlead.io/v1alpha1';
export const MAX_NODE_ADDRESSES = 16;

type Report = (path: FieldPath, message: string) => void;

/** Unspecified, loopback, multicast, broadcast, and IPv4 in IPv6's clothes. */
function isNoHost(address: Ip): boolean {
  if (typeof address === 'bigint') return address <= 1n || address >> 120n === 0xffn || address >> 32n === 0xffffn;
  return address === 0 || address === U32_MAX || address >>> 24 === 127 || address >>> 28 === 0xe;
}

function gatewayProblem(text: string): string | undefined {
  const address = parseIp(text);
  if (address === undefined) return `must be an IP address with no prefix length, not ${quote(text)}`;
  return isNoHost(address) ? `${text} cannot be a gateway` : undefined;
}

function addressProblem(text: string): string | undefined {
  const prefix = parsePrefix(text);
  if (!prefix || prefix.length === 0) return `must be an address such as 198.51.100.11/24, not ${quote(text)}`;
  const { address, length } = prefix;
  if (!text.includes('/')) return `needs its subnet's length, as in ${text}/${typeof address === 'number' ? 24 : 64}`;
  if (isNoHost(address) || isIpv6LinkLocal(address)) return `${text} cannot be a node's address`;
  if (typeof address !== 'number' || length > 30) return undefined;
  const host = address - Number(maskIp(address, length));
  if (host !== 0 && host !== 2 ** (32 - length) - 1) return undefined;
  return `${text} is the subnet's ${host === 0 ? 'own' : 'broadcast'} address: give the node's`;
}

/** Why a node with these addresses, all of the gateway's family, cannot reach it. */
export function outsideSubnets(gateway: Ip, addresses: readonly Prefix[]): string | undefined {
  if (isIpv6LinkLocal(gateway) || addresses.some((prefix) => contains(prefix, gateway))) return undefined;
  return `is outside ${[...new Set(addresses.map((prefix) => formatPrefix(networkOf(prefix))))].join(' and ')}`;
}

const gateways = z
  .array(checkedText(gatewayProblem))
  .min(1, 'must list a gateway')
  .check(({ value, issues }) =>
    value.forEach((gateway, index) => {
      const family = familyOfText(gateway);
      if (value.findIndex((other) => familyOfText(other) === family) === index) return;
      const message = `${gateway} is a second IPv${family} gateway: an Uplink has at most one of each family`;
      issues.push({ code: 'custom', path: [index], message, input: value });
    }),
  );

export const nodeAddresses = z
  .array(checkedText(addressProblem))
  .min(1, 'must list an address: to use those that the interface has, leave the node out')
  .max(MAX_NODE_ADDRESSES, `may list at most ${MAX_NODE_ADDRESSES} addresses`);

const specFields = z.strictObject({
  nodeSelector: stringMap(),
  interface: interfaceName(),
  vlan: z.strictObject({ id: integer(1, 4094) }).optional(),
  gateways,
  addresses: z.record(z.string(), nodeAddresses).optional(),
  ipRoutingTableID: integer(1, U32_MAX)
    .refine((id) => id < 253 || id > 255, "cannot be 253, 254 or 255, which are the kernel's own tables")
    .optional(),
});

export type UplinkSpec = z.infer<typeof specFields>;

/** What has failed its own field's check is passed over. */
function checkAddresses(spec: UplinkSpec, report: Report): void {
  const holders = new Map<Ip, string>();
  const names = new Set<string>();
  for (const [node, texts] of Object.entries(spec.addresses ?? {})) {
    if (names.has(node.toLowerCase())) report(['addresses', node], 'is listed twice, in different letter case');
    names.add(node.toLowerCase());
    const prefixes = texts.flatMap((text) => (addressProblem(text) === undefined && parsePrefix(text)) || []);
    if (prefixes.length < texts.length) continue;
    prefixes.forEach(({ address }, index) => {
      const isGateway = spec.gateways.some((gateway) => parseIp(gateway) === address);
      const holder = isGateway ? 'the gateway' : holders.get(address);
      if (holder !== undefined) report(['addresses', node, index], `is already the address of ${holder}`);
      holders.set(address, node);
    });
    for (const text of spec.gateways) {
      const gateway = gatewayProblem(text) === undefined ? parseIp(text) : undefined;
      const alike = prefixes.filter(({ address }) => typeof address === typeof gateway);
      const problem = gateway === undefined || alike.length === 0 ? undefined : outsideSubnets(gateway, alike);
      if (problem !== undefined) report(['addresses', node], `cannot reach the gateway: ${text} ${problem}`);
    }
  }
}

export const uplinkSpec = specFields.check(({ value, issues }) =>
  checkAddresses(value, (path, message) => issues.push({ code: 'custom', path: [...path], message, input: value })),
);

export const uplinkSchema = z.strictObject({
  apiVersion: z.literal(FAIRLEAD_API_VERSION),
  kind: z.literal('Uplink'),
  metadata: objectMeta,
  spec: uplinkSpec,
  status: z.object({ ipRoutingTableID: integer(0, U32_MAX).optional() }).optional(),
});

export type Uplink = z.infer<typeof uplinkSchema>;

/** Node names are lower case, but host names are typed in any. */
export function addressesFor({ addresses = {} }: Pick<UplinkSpec, 'addresses'>, node: string): string[] | undefined {
  const key = Object.hasOwn(addresses, node)
    ? node
    : Object.keys(addresses).find((each) => each.toLowerCase() === node);
  return key === undefined ? undefined : addresses[key];
}

export const uplinkNodeStatus = z.object({
  name: z.string().describe("The node's name."),
  ready: z.boolean().describe('Whether this generation is in force on the node.'),
  addresses: z.array(z.string()).optional().describe('The addresses that the node answers on.'),
  message: z.string().optional().describe('Why the node is not ready, or a warning such as a strict rp_filter.'),
});

export type UplinkNodeStatus = z.infer<typeof uplinkNodeStatus>;
