/** Every kind that Fairlead adds to a cluster. */
import type { CustomKind } from './definition.ts';
import { INGRESS_CONTROLLER } from './ingress-controller.ts';
import { MODULE, MODULE_CONFIG } from './module.ts';
import { NODE_IP_RULE_SET, NODE_ROUTING_TABLE } from './node-routing.ts';
import { IP_RULE_SET, ROUTING_TABLE } from './public-routing.ts';
import { ROUTE } from './router.ts';
import { NODE_UPLINK, UPLINK } from './uplink.ts';
import { CONVERSION_WEBHOOK, VALIDATION_WEBHOOK } from './webhook.ts';

export const PARTS = ['routing', 'router', 'ingress', 'platform'] as const;
export type Part = (typeof PARTS)[number];

export const CUSTOM_KINDS: Readonly<Record<Part, readonly CustomKind[]>> = {
  routing: [ROUTING_TABLE, IP_RULE_SET, NODE_ROUTING_TABLE, NODE_IP_RULE_SET, UPLINK, NODE_UPLINK],
  router: [ROUTE],
  ingress: [INGRESS_CONTROLLER],
  platform: [MODULE, MODULE_CONFIG, VALIDATION_WEBHOOK, CONVERSION_WEBHOOK],
};
