/** The kinds that the platform's parts share, as the client reads them. */
import * as z from 'zod';
import { DECKHOUSE_API_VERSION, moduleConfigSpec, moduleConfigStatus, moduleProperties } from '../api/module.ts';
import { clusterKind, metadata, namespacedKind } from '../kube/kind.ts';
import { condition } from '../kube/status.ts';

export const FIELD_MANAGER = 'fairlead-platform';

export const FINALIZERS = {
  source: 'modules.deckhouse.io/release-exists',
  documentation: 'modules.deckhouse.io/documentation-exists',
  application: 'fairlead.io/application',
};

/** For a kind of which only the metadata counts. */
export const bare = z.object({ metadata });

const moduleConfig = z.object({ metadata, spec: moduleConfigSpec.default({}), status: moduleConfigStatus.optional() });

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

const container = z.object({
  name: z.string(),
  image: z.string().default(''),
  command: z.array(z.string()).optional(),
  env: z.array(z.object({ name: z.string() })).optional(),
});

const count = z.int().optional();

const deployment = z.object({
  metadata,
  spec: z.object({
    replicas: z.int().optional(),
    template: z.object({
      spec: z.object({ containers: z.array(container), initContainers: z.array(container).default([]) }),
    }),
  }),
  status: z
    .object({
      ...{ observedGeneration: count, replicas: count, updatedReplicas: count, readyReplicas: count },
      conditions: z.array(z.object({ reason: z.string().optional() })).optional(),
    })
    .optional(),
});

export type ModuleConfig = z.infer<typeof moduleConfig>;
export type ModuleObject = z.infer<typeof moduleObject>;
export type Deployment = z.infer<typeof deployment>;

export const MODULE_CONFIGS = clusterKind(DECKHOUSE_API_VERSION, 'ModuleConfig', moduleConfig);
export const MODULES = clusterKind(DECKHOUSE_API_VERSION, 'Module', moduleObject);
export const NAMESPACES = clusterKind('v1', 'Namespace', bare);
export const DEPLOYMENTS = namespacedKind('apps/v1', 'Deployment', deployment);
