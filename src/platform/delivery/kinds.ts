import * as z from 'zod';
import { DECKHOUSE_API_VERSION } from '../../api/module.ts';
import * as schemas from '../../api/release.ts';
import { clusterKind, metadata } from '../../kube/kind.ts';

const SECOND_VERSION = 'deckhouse.io/v1alpha2';

const source = z.object({ metadata, spec: schemas.moduleSourceSpec, status: schemas.moduleSourceStatus.optional() });
const policy = z.object({ metadata, spec: schemas.updatePolicySpec });
const override = z.object({ metadata, spec: schemas.pullOverrideSpec, status: schemas.pullOverrideStatus.optional() });
const documentation = z.object({
  metadata,
  spec: schemas.documentationSpec,
  status: schemas.documentationStatus.optional(),
});

export type ModuleSource = z.infer<typeof source>;
export type UpdatePolicy = z.infer<typeof policy>;
export type PullOverride = z.infer<typeof override>;
export type Documentation = z.infer<typeof documentation>;

export const MODULE_SOURCES = clusterKind(DECKHOUSE_API_VERSION, 'ModuleSource', source);
export const UPDATE_POLICIES = clusterKind(SECOND_VERSION, 'ModuleUpdatePolicy', policy);
export const PULL_OVERRIDES = clusterKind(SECOND_VERSION, 'ModulePullOverride', override);
export const DOCUMENTATIONS = clusterKind(DECKHOUSE_API_VERSION, 'ModuleDocumentation', documentation);

export function offerIn({ status }: ModuleSource, name: string): schemas.OfferedModule | undefined {
  return status?.modules?.find((each) => each.name === name);
}
