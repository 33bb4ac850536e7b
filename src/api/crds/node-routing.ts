/** The routing kinds that the controller writes: one object for each public object and node. */
import * as z from 'zod';
import { integer, U32_MAX } from '../fields.ts';
import { ruleEntry } from '../ip-rule-set.ts';
import { ANNOTATIONS } from '../rollout.ts';
import { routeEntry } from '../routing-table.ts';
import type { Column, CustomKind } from './definition.ts';
import { IMMUTABLE } from './field-checks.ts';
import { toOpenApi, uncheckedList, type OpenApi } from './openapi.ts';
import { ROUTE_NOTES, ROUTES_NOTES } from './route-notes.ts';
import { NODE_RULE_NOTES, RULES_NOTES } from './rule-notes.ts';
import { READY_COLUMN, statusWith } from './status.ts';

const API_VERSION = 'internal.network.deckhouse.io/v1alpha1';
export const NODE_NAME = {
  description: 'The node that this object is for. It cannot be changed.',
  checks: { rules: [IMMUTABLE] },
};
const TABLE_ID = "The kernel's number for the table. It cannot be changed.";

export const OBSERVED_ROLLOUT: OpenApi = {
  description: `The value of the annotation ${ANNOTATIONS.rollout} that this status answers. Fairlead's addition.`,
  type: 'string',
};

const tableId = integer(1, U32_MAX);
const nodeRule = ruleEntry.extend({ actions: z.object({ lookup: z.object({ ipRoutingTableID: tableId }) }) });

export function nodeColumns(owner: string): Column[] {
  return [
    READY_COLUMN,
    { name: 'nodeName', type: 'string', jsonPath: '.spec.nodeName', description: NODE_NAME.description },
    {
      name: owner,
      type: 'string',
      jsonPath: '.metadata.ownerReferences[0].name',
      description: 'The object that this one was made from.',
    },
  ];
}

export const NODE_ROUTING_TABLE: CustomKind = {
  apiVersion: API_VERSION,
  kind: 'SDNInternalNodeRoutingTable',
  scope: 'Cluster',
  description: 'A RoutingTable as one node gets it. The controller writes it: edit the RoutingTable instead.',
  columns: [
    ...nodeColumns('routingTableName'),
    { name: 'routingTableID', type: 'integer', jsonPath: '.spec.ipRoutingTableID', description: TABLE_ID },
  ],
  spec: toOpenApi(z.object({ nodeName: z.string(), ipRoutingTableID: tableId, routes: z.array(routeEntry).min(1) }), {
    description: "The routes that the node's agent is to install.",
    fields: {
      nodeName: NODE_NAME,
      ipRoutingTableID: { description: TABLE_ID, checks: { rules: [IMMUTABLE] } },
      routes: ROUTES_NOTES,
    },
  }),
  status: statusWith({
    appliedRoutes: uncheckedList('The routes of the last spec that was applied in full.', routeEntry, ROUTE_NOTES),
    observedRollout: OBSERVED_ROLLOUT,
  }),
};

export const NODE_IP_RULE_SET: CustomKind = {
  apiVersion: API_VERSION,
  kind: 'SDNInternalNodeIPRuleSet',
  scope: 'Cluster',
  description: 'An IPRuleSet as one node gets it. The controller writes it: edit the IPRuleSet instead.',
  columns: nodeColumns('ipRuleSetName'),
  spec: toOpenApi(z.object({ nodeName: z.string(), rules: z.array(nodeRule).min(1) }), {
    description: "The rules that the node's agent is to install, each with its table's number.",
    fields: { nodeName: NODE_NAME, rules: { ...RULES_NOTES, items: NODE_RULE_NOTES } },
  }),
  status: statusWith({
    appliedRules: uncheckedList('The rules of the last spec that was applied in full.', nodeRule, NODE_RULE_NOTES),
    observedRollout: OBSERVED_ROLLOUT,
  }),
};
