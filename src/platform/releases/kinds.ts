import * as z from 'zod';
import { DECKHOUSE_API_VERSION } from '../../api/module.ts';
import { moduleReleaseSpec, moduleReleaseStatus, platformReleaseSpec } from '../../api/release.ts';
import { clusterKind, metadata } from '../../kube/kind.ts';

const common = { metadata, approved: z.boolean().optional(), status: moduleReleaseStatus.optional() };
const platformRelease = z.object({ ...common, spec: platformReleaseSpec });
const moduleRelease = z.object({ ...common, spec: moduleReleaseSpec });

export type PlatformRelease = z.infer<typeof platformRelease>;
export type ModuleRelease = z.infer<typeof moduleRelease>;
export type ReleaseObject = PlatformRelease | ModuleRelease;

export const PLATFORM_RELEASES = clusterKind(DECKHOUSE_API_VERSION, 'DeckhouseRelease', platformRelease);
export const MODULE_RELEASES = clusterKind(DECKHOUSE_API_VERSION, 'ModuleRelease', moduleRelease);
