/** Every kind that Fairlead adds to a cluster. */
import { CNI_MIGRATION, CNI_NODE_MIGRATION } from './cni-migration.ts';
import type { CustomKind } from './definition.ts';
import { INGRESS_CONTROLLER } from './ingress-controller.ts';
import { MODULE, MODULE_CONFIG } from './module.ts';
import { NODE_IP_RULE_SET, NODE_ROUTING_TABLE } from './node-routing.ts';
import { OBJECT_KEEPER } from './object-keeper.ts';
import { PACKAGE_KINDS } from './package.ts';
import { IP_RULE_SET, ROUTING_TABLE } from './public-routing.ts';
import {
  DECKHOUSE_RELEASE,
  MODULE_DOCUMENTATION,
  MODULE_PULL_OVERRIDE,
  MODULE_RELEASE,
  MODULE_SOURCE,
  MODULE_UPDATE_POLICY,
} from './release.ts';
import { ROUTE } from './router.ts';
import { NODE_UPLINK, UPLINK } from './uplink.ts';
import { CONVERSION_WEBHOOK, VALIDATION_WEBHOOK } from './webhook.ts';

export const PARTS = ['routing', 'router', 'ingress', 'platform'] as const;
export type Part = (typeof PARTS)[number];

export const CUSTOM_KINDS: Readonly<Record<Part, readonly CustomKind[]>> = {
  routing: [ROUTING_TABLE, IP_RULE_SET, NODE_ROUTING_TABLE, NODE_IP_RULE_SET, UPLINK, NODE_UPLINK],
  router: [ROUTE],
  ingress: [INGRESS_CONTROLLER],
  platform: [
    ...[MODULE, MODULE_CONFIG, VALIDATION_WEBHOOK, CONVERSION_WEBHOOK],
    ...[DECKHOUSE_RELEASE, MODULE_RELEASE, MODULE_SOURCE, MODULE_UPDATE_POLICY, MODULE_PULL_OVERRIDE],
    ...[MODULE_DOCUMENTATION, ...PACKAGE_KINDS, OBJECT_KEEPER, CNI_MIGRATION, CNI_NODE_MIGRATION],
  ],
};
