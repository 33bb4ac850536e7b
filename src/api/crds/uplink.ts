/** Uplink, and the kind of its objects for single nodes. */
import * as z from 'zod';
import { integer, U32_MAX } from '../fields.ts';
import { FAIRLEAD_API_VERSION, nodeAddresses, uplinkNodeStatus, uplinkSpec } from '../uplink.ts';
import type { Column, CustomKind } from './definition.ts';
import { ADDRESS, INTERFACE_NAME, isIpv6 } from './field-checks.ts';
import { NODE_NAME, nodeColumns, OBSERVED_ROLLOUT } from './node-routing.ts';
import { toOpenApi, type Checks } from './openapi.ts';
import { NODE_SELECTOR, progressColumns, progressFields, TABLE_ID } from './public-routing.ts';
import { integerField, statusWith } from './status.ts';

const MAX_NODES = 5000;
const INTERFACE = 'The interface that the network is on, or that carries its VLAN.';
const VLAN_ID = 'The 802.1Q tag.';
const ANSWERS_ON = 'The addresses that the node answers on.';

const NODE_ADDRESS: Checks = {
  maxLength: 43,
  rules: [{ rule: 'isCIDR(self)', message: "must be an address with its subnet's length, such as 198.51.100.11/24" }],
};

const LINK_NOTES = {
  interface: { description: INTERFACE },
  vlan: {
    description: 'A VLAN on the interface. One that is already there is used; otherwise it is made as INTERFACE.ID.',
    fields: { id: { description: VLAN_ID } },
  },
  gateways: { description: "The network's routers: at most one for IPv4, and one for IPv6." },
};

const LINK_COLUMNS: Column[] = [
  { name: 'Interface', type: 'string', jsonPath: '.spec.interface', description: INTERFACE },
  { name: 'VLAN', type: 'integer', jsonPath: '.spec.vlan.id', description: VLAN_ID },
];

export const UPLINK: CustomKind = {
  apiVersion: FAIRLEAD_API_VERSION,
  kind: 'Uplink',
  scope: 'Cluster',
  description: 'A network that nodes answer on. Replies from its addresses leave by its gateways.',
  columns: [
    ...LINK_COLUMNS,
    { name: 'Table', type: 'integer', jsonPath: '.status.ipRoutingTableID', description: TABLE_ID },
    ...progressColumns('Uplink'),
  ],
  spec: toOpenApi(uplinkSpec, {
    description: 'The network, and the nodes that are on it.',
    fields: {
      ...LINK_NOTES,
      nodeSelector: NODE_SELECTOR,
      interface: { ...LINK_NOTES.interface, checks: INTERFACE_NAME },
      gateways: {
        ...LINK_NOTES.gateways,
        checks: {
          maxItems: 2,
          rules: [
            {
              rule: `size(self) < 2 || ${isIpv6('self[0]')} != ${isIpv6('self[1]')}`,
              message: 'may have at most one gateway of each family',
            },
          ],
        },
        items: { checks: ADDRESS },
      },
      addresses: {
        description:
          "Each node's addresses with their subnets' lengths, by the node's name. A node that is left out answers on " +
          'those that its interface has.',
        checks: { maxProperties: MAX_NODES },
        values: { items: { checks: NODE_ADDRESS } },
      },
      ipRoutingTableID: {
        description: "The kernel's number for the uplink's table. Without it, the controller picks a free one.",
        checks: { rules: [{ rule: 'self < 253 || self > 255', message: "cannot be one of the kernel's own tables" }] },
      },
    },
  }),
  status: statusWith({
    ipRoutingTableID: integerField(TABLE_ID),
    ...progressFields('Uplink'),
    nodes: toOpenApi(z.array(uplinkNodeStatus).describe('The selected nodes, up to 1,000. NodeUplinks have the rest.')),
  }),
};

const { interface: interfaceField, vlan, gateways } = uplinkSpec.shape;
const nodeSpec = z.object({
  ipRoutingTableID: integer(1, U32_MAX),
  interface: interfaceField,
  vlan,
  gateways,
  addresses: nodeAddresses.optional(),
});
const NODE_NOTES = {
  ...LINK_NOTES,
  ipRoutingTableID: { description: "The kernel's number for the uplink's table." },
  addresses: { description: "The node's addresses. Without them, it answers on those that its interface has." },
};

export const NODE_UPLINK: CustomKind = {
  apiVersion: FAIRLEAD_API_VERSION,
  kind: 'NodeUplink',
  scope: 'Cluster',
  description: 'An Uplink as one node gets it. The controller writes it: edit the Uplink instead.',
  columns: [
    ...nodeColumns('uplinkName'),
    ...LINK_COLUMNS,
    { name: 'Addresses', type: 'string', jsonPath: '.status.addresses', description: ANSWERS_ON },
    {
      name: 'Message',
      type: 'string',
      jsonPath: '.status.conditions[?(@.type=="Ready")].message',
      description: 'Why the node is not ready, or a warning.',
      priority: 1,
    },
  ],
  spec: toOpenApi(nodeSpec.extend({ nodeName: z.string() }), {
    description: "The network that the node's agent is to answer on.",
    fields: { ...NODE_NOTES, nodeName: NODE_NAME },
  }),
  status: statusWith({
    addresses: toOpenApi(z.array(z.string()).describe(ANSWERS_ON)),
    appliedSpec: toOpenApi(nodeSpec, { description: 'The last spec that was applied in full.', fields: NODE_NOTES }),
    observedRollout: OBSERVED_ROLLOUT,
  }),
};
