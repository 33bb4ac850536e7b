/** Releases of the platform and of modules, and the objects that say where modules come from. */
import * as z from 'zod';
import { maybe } from './ingress-publishing.ts';
import { text } from './module.ts';
import { CHANNELS, goDuration, UPDATE_MODES, updateWindow } from './platform-settings.ts';

export const RELEASE_PHASES = ['Pending', 'Deployed', 'Superseded', 'Skipped', 'Suspended'] as const;
export type ReleasePhase = (typeof RELEASE_PHASES)[number];

export const time = (description: string): z.ZodOptional<z.ZodISODateTime> =>
  maybe(z.iso.datetime({ offset: true }), description);
export const anything = z.record(z.string(), z.unknown());

const releaseFields = {
  version: z.string().describe('Such as v1.2.3.'),
  applyAfter: time('It is not deployed by itself before this time.'),
  changelog: maybe(anything, 'What has changed.'),
};

export const platformReleaseSpec = z.object({
  ...releaseFields,
  requirements: maybe(
    z.record(z.string(), z.string()),
    'What the cluster must have: k8s, autoK8sVersion, migratedModules.',
  ),
  disruptions: maybe(z.array(z.string()), 'The changes that may interrupt workloads.'),
  changelogLink: text('Where the changes are described.'),
});

const jump = z.object({
  from: z.string().describe('The lowest version to come from, such as 1.2.'),
  to: z.string().describe("The release's own, such as 1.9."),
});

export const moduleReleaseSpec = z.object({
  moduleName: z.string().describe('The module.'),
  ...releaseFields,
  weight: maybe(z.int(), "The module's weight."),
  requirements: maybe(
    z.object({
      deckhouse: text("A range of the platform's versions."),
      kubernetes: text('A range of Kubernetes versions.'),
      modules: maybe(z.record(z.string(), z.string()), 'A range of versions, by module.'),
    }),
    'What it needs in order to be deployed.',
  ),
  update: maybe(z.object({ versions: maybe(z.array(jump), 'The jumps.') }), 'Which minor versions it may jump over.'),
});

export const releaseStatus = z.object({
  phase: maybe(z.enum(RELEASE_PHASES), 'Where it is in its life.'),
  message: text('What it waits for, and until when.'),
  transitionTime: time('When the phase last changed.'),
  approved: maybe(z.boolean(), 'Whether it has an approval, or needs none.'),
});

export const moduleReleaseStatus = releaseStatus.extend({
  size: maybe(z.int(), "The module's bytes, unpacked."),
  pullDuration: text('How long its download took.'),
});

export const registryAccess = z.object({
  repo: z.string().describe('A host and a path, such as registry.example.com/modules.'),
  scheme: maybe(z.enum(['HTTPS', 'HTTP']), 'Default: HTTPS.'),
  dockerCfg: text("Docker's config.json, in base64."),
  ca: text("The certificate of the registry's own CA."),
});

export const moduleSourceSpec = z.object({
  registry: registryAccess.describe('Where the modules are.'),
  releaseChannel: text('Accepted, with no effect: a ModuleUpdatePolicy names the channel.'),
});

const offeredModule = z.object({
  name: z.string().describe("A tag of the source's repository."),
  version: text('What its channel has.'),
  checksum: text("The digest of the channel's image."),
  policy: text('Its ModuleUpdatePolicy.'),
  error: text('Why its channel cannot be followed.'),
  overridden: maybe(z.boolean(), 'Whether it has a ModulePullOverride.'),
});

export type OfferedModule = z.infer<typeof offeredModule>;

export const moduleSourceStatus = z.object({
  phase: maybe(z.enum(['Active', 'Terminating']), 'Terminating while a deployed release holds its deletion.'),
  syncTime: time('When it was last read.'),
  modulesCount: maybe(z.int(), 'How many modules it offers.'),
  message: text('Why it cannot be read, or deleted.'),
  modules: maybe(z.array(offeredModule), 'What it offers.'),
});

const labelRequirement = z.object({
  key: z.string().describe('module or source.'),
  operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']).describe('How the label is compared.'),
  values: maybe(z.array(z.string()), 'For In and NotIn.'),
});

export const updatePolicySpec = z.object({
  releaseChannel: maybe(z.enum([...CHANNELS, 'LTS']), 'Default: Stable.'),
  update: z
    .object({
      mode: maybe(z.enum([...UPDATE_MODES, 'Ignore']), 'Default: Auto. Ignore follows no channel.'),
      windows: maybe(z.array(updateWindow), 'When releases may be deployed. Default: always.'),
    })
    .describe('When its modules are updated.'),
  moduleReleaseSelector: maybe(
    z.object({
      labelSelector: z
        .object({
          matchLabels: maybe(z.record(z.string(), z.string()), 'Labels that must all match.'),
          matchExpressions: maybe(z.array(labelRequirement), 'Requirements that must all hold.'),
        })
        .describe('Of the labels module and source.'),
    }),
    'The modules that follow it although their ModuleConfig names no policy.',
  ),
});

export const pullOverrideSpec = z.object({
  imageTag: z
    .string()
    .regex(/^\w[\w.-]{0,127}$/)
    .describe("The tag of the module's image to run."),
  scanInterval: maybe(goDuration, 'How often the tag is looked at. Default: 15s.'),
  rollback: maybe(z.boolean(), 'Whether deleting this brings the deployed release back. Default: false.'),
  source: text("The ModuleSource. Default: the module's own."),
});

export const pullOverrideStatus = z.object({
  imageDigest: text('What runs.'),
  updatedAt: time('When that last changed.'),
  message: text('Ready, or the obstacle.'),
});

export const documentationSpec = z.object({
  version: z.string().describe("The module's version."),
  checksum: text("The digest of the module's image."),
  path: text('Its folder, within that of the downloaded modules.'),
});

const rendering = z.object({
  type: z.enum(['Rendered', 'Error']).describe('What came of it.'),
  address: z.string().describe('The builder.'),
  version: text('The version that it got.'),
  checksum: text('The checksum that it got.'),
  message: text('The error.'),
  lastTransitionTime: time('When this last changed.'),
});

export const documentationStatus = z.object({
  result: maybe(z.enum(['Rendered', 'Partially', 'Error']), 'Whether all builders have it, some, or none.'),
  conditions: maybe(z.array(rendering), 'One for each builder.'),
});
