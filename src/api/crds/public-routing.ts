/** The routing kinds that people write. */
import { ipRuleSetSchema } from '../ip-rule-set.ts';
import { rolloutStatus } from '../rollout.ts';
import { DECKHOUSE_API_VERSION, routingTableSchema } from '../routing-table.ts';
import type { Column, CustomKind } from './definition.ts';
import { toOpenApi, type OpenApi } from './openapi.ts';
import { ROUTES_NOTES } from './route-notes.ts';
import { RULES_NOTES } from './rule-notes.ts';
import { integerField, READY_COLUMN, statusWith } from './status.ts';

export const NODE_SELECTOR = { description: 'The labels that a node must have, all of them. {} selects every node.' };
const READY_NODES = 'How many of the selected nodes have this generation in force.';
const DESIRED_NODES = 'How many nodes are selected.';
export const TABLE_ID = "The kernel's number for the table, from the spec or picked by the controller.";

export function progressColumns(kind: string): Column[] {
  return [
    READY_COLUMN,
    { name: 'readyNodes', type: 'integer', jsonPath: `.status.readyNode${kind}s`, description: READY_NODES },
    { name: 'desiredNodes', type: 'integer', jsonPath: `.status.affectedNode${kind}s`, description: DESIRED_NODES },
    {
      name: 'Rollout',
      type: 'string',
      jsonPath: '.status.rollout.state',
      description: 'How far the latest change has come.',
      priority: 1,
    },
  ];
}

export function progressFields(kind: string): Record<string, OpenApi> {
  return {
    [`readyNode${kind}s`]: integerField(READY_NODES),
    [`affectedNode${kind}s`]: integerField(DESIRED_NODES),
    rollout: toOpenApi(rolloutStatus),
  };
}

export const ROUTING_TABLE: CustomKind = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'RoutingTable',
  scope: 'Cluster',
  description: 'Static routes in one kernel routing table, on every node that the selector matches.',
  columns: [
    { name: 'ipRoutingTableID', type: 'integer', jsonPath: '.status.ipRoutingTableID', description: TABLE_ID },
    ...progressColumns('RoutingTable'),
  ],
  spec: toOpenApi(routingTableSchema.shape.spec, {
    description: 'The routes, and the nodes that get them.',
    checks: {
      rules: [
        {
          rule: '!has(oldSelf.ipRoutingTableID) || has(self.ipRoutingTableID) && self.ipRoutingTableID == oldSelf.ipRoutingTableID',
          message: 'cannot be changed or removed once it is set: make a new RoutingTable',
          fieldPath: '.ipRoutingTableID',
        },
      ],
    },
    fields: {
      ipRoutingTableID: {
        description:
          "The kernel's number for the table; 254 is the main table. Without it, the controller picks a free one and " +
          'shows it in the status. Once set, it cannot be changed or removed.',
      },
      nodeSelector: NODE_SELECTOR,
      routes: ROUTES_NOTES,
    },
  }),
  status: statusWith({ ipRoutingTableID: integerField(TABLE_ID), ...progressFields('RoutingTable') }),
};

export const IP_RULE_SET: CustomKind = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'IPRuleSet',
  scope: 'Cluster',
  description:
    'Policy routing rules, which pick the routing table for a packet, on every node that the selector matches.',
  columns: progressColumns('IPRuleSet'),
  spec: toOpenApi(ipRuleSetSchema.shape.spec, {
    description: 'The rules, and the nodes that get them.',
    fields: { nodeSelector: NODE_SELECTOR, rules: RULES_NOTES },
  }),
  status: statusWith(progressFields('IPRuleSet')),
};
