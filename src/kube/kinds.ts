/** The built-in kinds that every controller shares. */
import * as z from 'zod';
import { metadata, namespacedKind, type Kind, type KubeObject } from './kind.ts';

export const NODES: Kind<KubeObject> = {
  apiVersion: 'v1',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
  schema: z.object({ metadata }),
};

const lease = z.object({
  metadata,
  spec: z
    .object({
      holderIdentity: z.string().optional(),
      leaseDurationSeconds: z.number().optional(),
      acquireTime: z.string().optional(),
      renewTime: z.string().optional(),
      leaseTransitions: z.number().optional(),
    })
    .default({}),
});

export type Lease = z.infer<typeof lease>;

export const LEASES: Kind<Lease> = {
  apiVersion: 'coordination.k8s.io/v1',
  kind: 'Lease',
  plural: 'leases',
  namespaced: true,
  schema: lease,
};

const strings = z.record(z.string(), z.string()).optional();
const withData = z.object({ metadata, data: strings, binaryData: strings });

/** A Secret or a ConfigMap. */
export type WithData = z.infer<typeof withData>;

export const SECRETS = namespacedKind('v1', 'Secret', withData);
export const CONFIG_MAPS = namespacedKind('v1', 'ConfigMap', withData);

export function secretText(secret: WithData | undefined, key: string): string {
  return Buffer.from(secret?.data?.[key] ?? '', 'base64').toString();
}
