/** Packages: their repositories and scans, their versions, and the Applications that install them. */
import * as z from 'zod';
import { oneOf } from './fields.ts';
import { maybe } from './ingress-publishing.ts';
import { text } from './module.ts';
import { goDuration } from './platform-settings.ts';
import { anything, registryAccess, time } from './release.ts';

export const PACKAGE_TYPES = ['Application', 'Module'] as const;
export type PackageType = (typeof PACKAGE_TYPES)[number];
export const MAX_APPLICATION_NAME = 24;

const name = z.string().describe("The package's name.");
const count = (description: string): z.ZodOptional<z.ZodInt> => maybe(z.int(), description);

export const repositorySpec = z.object({
  registry: registryAccess
    .extend({ login: text('In place of dockerCfg.'), password: text('Of the login.') })
    .describe('Where the packages are.'),
  scanInterval: maybe(goDuration, 'How often it is scanned. Default: 6h.'),
});

const typedPackage = z.object({ name, type: text('Application or Module.') });

export const repositoryStatus = z.object({
  phase: text('Active once a scan has succeeded, and Error while the last has failed.'),
  syncTime: time('When a scan last succeeded.'),
  message: text('What the last scan could not read.'),
  packagesCount: count('How many packages it has.'),
  packages: maybe(z.array(typedPackage), 'Its packages.'),
});

export const operationSpec = z.object({
  packageRepositoryName: z.string().describe('The repository to scan.'),
  type: z.enum(['Update']).describe('Update scans it.'),
  update: maybe(
    z.object({
      fullScan: maybe(z.boolean(), 'Reads the versions that are known again too.'),
      timeout: maybe(goDuration, 'Default: 5m.'),
    }),
    'How to scan.',
  ),
});

export const operationStatus = z.object({
  phase: maybe(z.enum(['Pending', 'Processing', 'Completed', 'Failed']), 'How far it is.'),
  message: text('Why it has failed.'),
  startTime: time('When it began.'),
  completionTime: time('When it ended.'),
  packages: maybe(
    z.object({
      discovered: maybe(z.array(z.object({ name })), "The repository's tags."),
      processed: maybe(z.array(typedPackage), 'Those that could be read.'),
      failed: maybe(
        z.array(z.object({ name, error: text('The cause.') })),
        'Those that could not, in whole or in part.',
      ),
      total: count('How many were discovered.'),
    }),
    'What it found.',
  ),
});

export const packageStatus = z.object({
  availableRepositories: maybe(z.array(z.string()), 'The repositories that have it.'),
  usedByCount: count('How many Applications use it.'),
});

export const packageVersionSpec = z.object({
  packageRepositoryName: z.string().describe('The repository that has it.'),
  packageName: name,
  packageVersion: z.string().describe('Its tag.'),
});

export const packageVersionStatus = z.object({
  packageMetadata: maybe(
    z.object({
      description: maybe(anything, 'By language.'),
      category: text('What sort of software it is.'),
      stage: text('How mature it is.'),
      requirements: maybe(anything, 'What it needs of the cluster.'),
    }),
    'From its package.yaml.',
  ),
  packageSchemas: maybe(
    z.object({ settingsSchema: maybe(anything, 'Of its settings.'), valuesSchema: maybe(anything, 'Of its values.') }),
    'From its openapi folder.',
  ),
  usedBy: maybe(
    z.array(
      z.object({
        namespace: z.string().describe("The Application's."),
        name: z.string().describe("The Application's."),
      }),
    ),
    'The Applications that use it.',
  ),
  usedByCount: count('How many those are.'),
});

export const applicationSpec = z.object({
  packageName: name,
  packageVersion: text('The version to install.'),
  packageRepositoryName: text('Needed only if several repositories have the version.'),
  releaseChannel: text('Accepted, with no effect: packageVersion decides.'),
  settings: maybe(anything, "What the package's schema describes."),
  version: text('An earlier name of packageVersion.'),
  packageRepository: text('An earlier name of packageRepositoryName.'),
});

const constraint = z.object({ constraint: z.string().default('') }).optional();
const described = z.record(z.string(), z.string()).optional();

/** package.yaml. */
export const packageDefinition = z.object({
  name: z.string().optional(),
  type: oneOf(['Application', 'Module']).default('Application'),
  stage: z.string().optional(),
  category: z.string().optional(),
  descriptions: described,
  description: z.union([described, z.string().transform((en) => ({ en }))]),
  requirements: z
    .object({
      deckhouse: constraint,
      kubernetes: constraint,
      modules: z
        .object({ mandatory: z.array(z.object({ name: z.string(), constraint: z.string().default('') })).default([]) })
        .optional(),
    })
    .optional(),
});

export type PackageDefinition = z.infer<typeof packageDefinition>;
