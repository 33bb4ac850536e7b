/** The status that kinds share. */
import * as z from 'zod';
import type { Column } from './definition.ts';
import { toOpenApi, type OpenApi } from './openapi.ts';

const time = z.iso.datetime().optional();

const condition = z.object({
  type: z.string().describe('What the condition is about, such as Ready.'),
  status: z.string().describe('True or False.'),
  reason: z.string().describe('The cause in one word, such as ReconciliationSucceed, Pending or RolledBack.'),
  message: z.string().optional().describe('The cause in full. A failure names the node and what the kernel said.'),
  lastHeartbeatTime: time.describe('When the condition was last written.'),
  lastTransitionTime: time.describe('When status last changed.'),
});

export const READY_COLUMN: Column = {
  name: 'Ready',
  type: 'string',
  jsonPath: '.status.conditions[?(@.type=="Ready")].status',
  description: 'Whether the spec is in force.',
};

export function integerField(description: string): OpenApi {
  return toOpenApi(z.int().describe(description));
}

/** Modules' readiness hooks write conditions too, with a time of their own and not always a reason. */
export const probedCondition = condition.partial({ reason: true }).extend({
  lastProbeTime: time.describe("When the module's readiness hook last wrote it."),
});

export function conditionsField(description: string, item: z.ZodType = condition): OpenApi {
  return {
    ...toOpenApi(z.array(item).describe(description)),
    'x-kubernetes-list-type': 'map',
    'x-kubernetes-list-map-keys': ['type'],
  };
}

/** A status with conditions, and the fields that are particular to a kind. */
export function statusWith(fields: Readonly<Record<string, OpenApi>>): OpenApi {
  return {
    description: 'What is in force. Only Fairlead writes it.',
    type: 'object',
    properties: {
      observedGeneration: integerField('The generation of the spec that this status is about.'),
      conditions: conditionsField('Whether the spec is in force, and if not, why.'),
      ...fields,
    },
  };
}
