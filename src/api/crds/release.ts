/** Releases, and the kinds that deliver modules. */
import * as z from 'zod';
import { DECKHOUSE_API_VERSION } from '../module.ts';
import * as schemas from '../release.ts';
import { column, type CustomKind } from './definition.ts';
import { toOpenApi, type OpenApi } from './openapi.ts';

export const DECKHOUSE_KIND = { apiVersion: DECKHOUSE_API_VERSION, scope: 'Cluster' } as const;
export const PHASE = column('Phase', '.status.phase', 'Where it is in its life.');
export const MESSAGE = column('Message', '.status.message', 'What it waits for, or what is wrong.');

const SECOND_VERSION = {
  apiVersion: 'deckhouse.io/v1alpha2',
  scope: 'Cluster',
  earlierVersions: ['v1alpha1'],
} as const;

export function specOf(schema: z.ZodType): OpenApi {
  return toOpenApi(schema.describe('What is wanted.'));
}

export function statusOf(schema: z.ZodType, more?: Readonly<Record<string, OpenApi>>): OpenApi {
  const status = toOpenApi(schema.describe('What is in force. Only Fairlead writes it.'));
  return more ? { ...status, properties: { ...status.properties, ...more } } : status;
}

export const DECKHOUSE_RELEASE: CustomKind = {
  ...DECKHOUSE_KIND,
  kind: 'DeckhouseRelease',
  description: 'A version of the platform.',
  columns: [PHASE, MESSAGE],
  spec: specOf(schemas.platformReleaseSpec),
  fields: { approved: { type: 'boolean', default: false, description: 'Set it to approve the release.' } },
  status: statusOf(schemas.releaseStatus),
};

export const MODULE_RELEASE: CustomKind = {
  ...DECKHOUSE_KIND,
  kind: 'ModuleRelease',
  shortNames: ['mr'],
  description: 'A version of a module from a ModuleSource.',
  columns: [PHASE, MESSAGE],
  spec: specOf(schemas.moduleReleaseSpec),
  status: statusOf(schemas.moduleReleaseStatus),
};

export const MODULE_SOURCE: CustomKind = {
  ...DECKHOUSE_KIND,
  kind: 'ModuleSource',
  shortNames: ['ms'],
  description: 'A registry that offers modules.',
  columns: [
    column('Count', '.status.modulesCount', 'Its modules.', 'integer'),
    column('Sync', '.status.syncTime', 'When it was last read.', 'date'),
    MESSAGE,
  ],
  spec: specOf(schemas.moduleSourceSpec),
  status: statusOf(schemas.moduleSourceStatus),
};

export const MODULE_UPDATE_POLICY: CustomKind = {
  ...SECOND_VERSION,
  kind: 'ModuleUpdatePolicy',
  shortNames: ['mup'],
  description: 'The channel that modules follow, and when they are updated.',
  columns: [
    column('Channel', '.spec.releaseChannel', 'The channel.'),
    column('Mode', '.spec.update.mode', 'What needs an approval.'),
  ],
  spec: specOf(schemas.updatePolicySpec),
  status: statusOf(z.object({})),
};

export const MODULE_PULL_OVERRIDE: CustomKind = {
  ...SECOND_VERSION,
  kind: 'ModulePullOverride',
  shortNames: ['mpo'],
  description: 'Runs a tag of the module of this name in place of its releases, and follows that tag.',
  columns: [
    column('Tag', '.spec.imageTag', 'The tag.'),
    column('Updated', '.status.updatedAt', 'When it last changed.', 'date'),
    MESSAGE,
  ],
  spec: specOf(schemas.pullOverrideSpec),
  status: statusOf(schemas.pullOverrideStatus),
};

export const MODULE_DOCUMENTATION: CustomKind = {
  ...DECKHOUSE_KIND,
  kind: 'ModuleDocumentation',
  description: 'The documentation of the module of this name, which each builder gets.',
  columns: [
    column('Version', '.spec.version', "The module's."),
    column('Result', '.status.result', 'Whether the builders have it.'),
  ],
  spec: specOf(schemas.documentationSpec),
  status: statusOf(schemas.documentationStatus),
};
