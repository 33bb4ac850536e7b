/** The built-in kinds that every controller shares. */
import * as z from 'zod';
import { metadata, type Kind, type KubeObject } from './kind.ts';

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
