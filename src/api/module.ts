/** Module, which the platform writes, and ModuleConfig, which its users do. */
import * as z from 'zod';

export const DECKHOUSE_API_VERSION = 'deckhouse.io/v1alpha1';
export const PLATFORM_NAMESPACE = 'd8-system';
/** The ModuleConfig of the values that all modules share, and the owner of the global hooks. */
export const GLOBAL = 'global';
/** The module whose settings are the platform's own. */
export const CORE_MODULE = 'deckhouse';
export const ALLOW_DISABLING = 'modules.deckhouse.io/allow-disabling';

export const BUNDLES = ['Default', 'Managed', 'Minimal'] as const;
export type Bundle = (typeof BUNDLES)[number];

export const moduleConfigSpec = z.object({
  enabled: z.boolean().optional().describe('Turns the module on or off. If it is unset, the bundle decides.'),
  version: z.number().optional().describe("The version of the module's schema that the settings are written for."),
  settings: z.record(z.string(), z.unknown()).optional().describe("What the module's schema describes."),
  source: z.string().optional().describe('The ModuleSource to download the module from.'),
  updatePolicy: z.string().optional().describe("The ModuleUpdatePolicy for the module's releases."),
  maintenance: z
    .enum(['NoResourceReconciliation', ''])
    .optional()
    .describe("NoResourceReconciliation stops Helm runs and healing, so that you can edit the module's objects."),
});

export type ModuleConfigSpec = z.infer<typeof moduleConfigSpec>;

export const moduleConfigStatus = z.object({
  version: z.string().optional().describe("The newest version of the module's schema."),
  message: z.string().optional().describe('Why the config is ignored, or what to mend in it.'),
});

export const MODULE_PHASES = [
  'Unavailable',
  'Available',
  'Downloading',
  'DownloadingError',
  'Downloaded',
  'Installing',
  'Reconciling',
  'WaitSyncTasks',
  'HooksDisabled',
  'Conflict',
  'Ready',
  'Error',
] as const;

export type ModulePhase = (typeof MODULE_PHASES)[number];

export const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);

export const moduleProperties = z.object({
  weight: z.int().optional().describe('Critical modules start in this order.'),
  critical: z.boolean().optional().describe('Whether it starts before the other modules.'),
  source: text('Embedded, or the ModuleSource that it came from.'),
  version: text("The module's version. A built-in module has the platform's."),
  stage: text('Experimental, Preview, General Availability or Deprecated.'),
  namespace: text('Where its objects are.'),
  releaseChannel: text('The channel that its releases come from.'),
  updatePolicy: text('The ModuleUpdatePolicy for its releases.'),
  exclusiveGroup: text('At most one module of a group is on.'),
  availableSources: z.array(z.string()).optional().describe('The ModuleSources that offer it.'),
  subsystems: z.array(z.string()).optional().describe('The parts of the platform that it belongs to.'),
  requirements: z
    .object({
      deckhouse: text("A range of the platform's versions."),
      kubernetes: text('A range of Kubernetes versions.'),
      bootstrapped: text('If true, the cluster must have been set up.'),
      modules: z.record(z.string(), z.string()).optional().describe('A range of versions, by module.'),
    })
    .optional()
    .describe('What it needs in order to be on.'),
  disableOptions: z
    .object({
      confirmation: z.boolean().optional().describe(`Whether turning it off needs the annotation ${ALLOW_DISABLING}.`),
      message: text('What turning it off does.'),
    })
    .optional()
    .describe('What guards it from being turned off.'),
  accessibility: z
    .object({
      editions: z
        .record(
          z.string(),
          z.object({
            available: z.boolean().optional().describe('Whether the edition has the module.'),
            enabledInBundles: z.array(z.string()).optional().describe('The bundles that turn it on.'),
          }),
        )
        .optional()
        .describe('By edition, or _default.'),
    })
    .optional()
    .describe('The editions and bundles that have it.'),
});

export type ModuleProperties = z.infer<typeof moduleProperties>;
