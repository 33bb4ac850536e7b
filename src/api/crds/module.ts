/** Module and ModuleConfig. */
import * as z from 'zod';
import {
  DECKHOUSE_API_VERSION,
  MODULE_PHASES,
  moduleConfigSpec,
  moduleConfigStatus,
  moduleProperties,
} from '../module.ts';
import { column, type CustomKind } from './definition.ts';
import { toOpenApi } from './openapi.ts';
import { conditionsField, probedCondition } from './status.ts';

const ofCondition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;

const moduleStatus = z.object({
  phase: z.enum(MODULE_PHASES).optional().describe('Where the module is in its life.'),
  hooksState: z.string().optional().describe('A line for each hook, with its error if it has one.'),
});

export const MODULE: CustomKind = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'Module',
  scope: 'Cluster',
  description: 'A module that the platform has found, and its state. A ModuleConfig of the same name changes it.',
  columns: [
    { ...column('Weight', '.properties.weight', 'Critical modules start in this order.', 'integer'), priority: 1 },
    column('Stage', '.properties.stage', 'How mature it is.'),
    column('Source', '.properties.source', 'Where it came from.'),
    column('Phase', '.status.phase', 'Where it is in its life.'),
    column('Enabled', ofCondition('EnabledByModuleManager', 'status'), 'Whether it is on.'),
    column('Ready', ofCondition('IsReady', 'status'), 'Whether it is installed as configured.'),
    { ...column('Message', ofCondition('IsReady', 'message'), 'Why it is not ready.'), priority: 1 },
  ],
  fields: { properties: toOpenApi(moduleProperties.describe('What the module says of itself.')) },
  status: {
    description: 'What is in force.',
    type: 'object',
    properties: {
      ...toOpenApi(moduleStatus).properties,
      conditions: conditionsField(
        'EnabledByModuleConfig, EnabledByModuleManager, IsReady and IsOverridden.',
        probedCondition,
      ),
    },
  },
};

export const MODULE_CONFIG: CustomKind = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'ModuleConfig',
  shortNames: ['mc'],
  scope: 'Cluster',
  description: 'Turns the module of this name on or off, and holds its settings. The one named global is for all.',
  columns: [
    column('Enabled', '.spec.enabled', 'Whether the module should be on.', 'boolean'),
    column('Version', '.spec.version', 'The version of the settings.', 'number'),
    column('Message', '.status.message', 'Why the config is ignored, or what to mend in it.'),
  ],
  spec: toOpenApi(moduleConfigSpec.describe('What you want of the module.')),
  status: toOpenApi(moduleConfigStatus.describe('What the platform makes of the config.')),
};
