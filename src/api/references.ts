/** The Secrets that an object names. */
import type { Ingress } from './ingress.ts';
import type { Route } from './route.ts';

export const DESTINATION_CA_ANNOTATION = 'route.openshift.io/destination-ca-certificate-secret';

/** Names in the object's namespace, each once. */
export function secretsOf(object: Route | Ingress): string[] {
  const names =
    object.kind === 'Route'
      ? [object.spec.tls?.externalCertificate?.name]
      : [
          ...(object.spec.tls ?? []).map(({ secretName }) => secretName),
          object.metadata.annotations?.[DESTINATION_CA_ANNOTATION]?.trim(),
        ];
  return [...new Set(names.flatMap((name) => (name ? [name] : [])))];
}
