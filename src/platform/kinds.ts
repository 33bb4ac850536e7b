/** The platform's own kinds, as the client reads them. */
import * as z from 'zod';
import { DECKHOUSE_API_VERSION, moduleConfigSpec, moduleConfigStatus, moduleProperties } from '../api/module.ts';
import { metadata, type Kind } from '../kube/kind.ts';
import { condition } from '../kube/status.ts';

export const FIELD_MANAGER = 'fairlead-platform';

const moduleConfig = z.object({ metadata, spec: moduleConfigSpec.default({}), status: moduleConfigStatus.optional() });

export type ModuleConfig = z.infer<typeof moduleConfig>;

export const MODULE_CONFIGS: Kind<ModuleConfig> = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'ModuleConfig',
  plural: 'moduleconfigs',
  namespaced: false,
  schema: moduleConfig,
};

const moduleObject = z.object({
  metadata,
  properties: moduleProperties.default({}),
  status: z
    .object({
      phase: z.string().optional(),
      hooksState: z.string().optional(),
      conditions: z.array(condition).optional(),
    })
    .optional(),
});

export type ModuleObject = z.infer<typeof moduleObject>;

export const MODULES: Kind<ModuleObject> = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'Module',
  plural: 'modules',
  namespaced: false,
  schema: moduleObject,
};
