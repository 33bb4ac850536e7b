/** Kubernetes' Ingress and IngressClass. Hosts, paths and backends are left to admission, where each fails alone. */
import * as z from 'zod';
import { integer, objectMeta, oneOf } from './fields.ts';
import { openObject } from './open-object.ts';

export const INGRESS_API_VERSION = 'networking.k8s.io/v1';
export const INGRESS_CONTROLLERS = ['fairlead.io/router', 'openshift.io/ingress-to-route'];
export const CLASS_ANNOTATION = 'kubernetes.io/ingress.class';

const backend = openObject({
  service: openObject({
    name: z.string(),
    // Go clients write 0 beside a name.
    port: openObject({ name: z.string().optional(), number: integer(0, 65_535).optional() }).optional(),
  }).optional(),
  resource: z.unknown().optional(),
});

const path = openObject({
  path: z.string().optional(),
  pathType: oneOf(['Exact', 'Prefix', 'ImplementationSpecific']).optional(),
  backend,
});

const rule = openObject({ host: z.string().optional(), http: openObject({ paths: z.array(path) }).optional() });

const tls = openObject({ hosts: z.array(z.string()).optional(), secretName: z.string().optional() });

export const ingressSchema = openObject({
  apiVersion: z.literal(INGRESS_API_VERSION),
  kind: z.literal('Ingress'),
  metadata: objectMeta,
  spec: openObject({
    ingressClassName: z.string().optional(),
    defaultBackend: backend.optional(),
    tls: z.array(tls).optional(),
    rules: z.array(rule).optional(),
  }),
  status: z.unknown().optional(),
});

export const ingressClassSchema = z.object({
  apiVersion: z.literal(INGRESS_API_VERSION),
  kind: z.literal('IngressClass'),
  metadata: objectMeta,
  spec: openObject({ controller: z.string().optional() }).optional(),
});

export type Ingress = z.infer<typeof ingressSchema>;
export type IngressBackend = z.infer<typeof backend>;
export type IngressPath = z.infer<typeof path>;
export type IngressClass = z.infer<typeof ingressClassSchema>;

/** Empty for none. */
export function classOf({ metadata, spec }: Ingress): string {
  return metadata.annotations?.[CLASS_ANNOTATION]?.trim() || (spec.ingressClassName ?? '');
}

export function isOurClass({ spec }: IngressClass): boolean {
  return INGRESS_CONTROLLERS.includes(spec?.controller ?? '');
}
