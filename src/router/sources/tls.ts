/** From what an object says about TLS to a certificate and a CA, or to the reason why there can be none. */
import { quote } from '../../api/fields.ts';
import { TLS_SECRET_TYPE } from '../../api/secret.ts';
import type { Keyring, SecretContent } from '../keyring.ts';
import type { Authority, Certificate, Refusal, RouteModel, RouteTrust } from '../model.ts';
import { keyOf } from '../objects.ts';
import type { Flaw } from '../pem.ts';

export type RouteTls = Pick<RouteModel, 'certificate' | 'trust' | 'refusal'>;

export interface SecretName {
  readonly namespace: string;
  readonly name: string;
}

export const NO_TLS: RouteTls = { certificate: undefined, trust: undefined, refusal: undefined };

export function tlsRefusal(message: string, reason: Refusal['reason'] = 'ExtendedValidationFailed'): Refusal {
  return { reason, about: 'tls', message };
}

/** `what` is where the material came from. */
export function orRefusal<Material extends Authority>(result: Material | Flaw, what: string): Material | Refusal {
  return 'problem' in result ? tlsRefusal(`in ${what}, ${result.problem}`) : result;
}

function secretNamed(keyring: Keyring, metadata: SecretName): SecretContent | Refusal {
  const secret = keyring.secret(keyOf({ kind: 'Secret', metadata }));
  if (secret && 'type' in secret) return secret;
  const its = `its Secret ${quote(metadata.name)}`;
  if (secret?.deleted) return tlsRefusal(`${its} was deleted`, 'ExternalCertificateSecretDeleted');
  const why = secret ? `cannot be read: ${secret.message}` : `does not exist in the namespace ${metadata.namespace}`;
  return tlsRefusal(`${its} ${why}`, 'ExternalCertificateGetFailed');
}

export function certificateInSecret(keyring: Keyring, name: SecretName, caCertificate?: string): Certificate | Refusal {
  const secret = secretNamed(keyring, name);
  if ('reason' in secret) return secret;
  const refused = (problem: string): Refusal =>
    tlsRefusal(`in its Secret ${quote(name.name)}, ${problem}`, 'ExternalCertificateValidationFailed');
  const { type, certificate, key } = secret;
  if (type !== TLS_SECRET_TYPE) return refused(`the type must be ${TLS_SECRET_TYPE}, not ${quote(type)}`);
  if (!certificate) return refused('tls.crt is missing or empty');
  const result = keyring.certificate({ certificate, key, caCertificate });
  return 'problem' in result ? refused(result.problem) : result;
}

export function authorityInSecret(keyring: Keyring, name: SecretName): Authority | Refusal {
  const secret = secretNamed(keyring, name);
  return 'reason' in secret ? secret : orRefusal(keyring.authority(secret.authority), `its Secret ${quote(name.name)}`);
}

/** `own` is the route's own destination CA, and `remedy` says how it would get one. */
export function trustOf(
  keyring: Keyring,
  own: Authority | Refusal | undefined,
  serverName: string | undefined,
  remedy: string,
): RouteTrust | Refusal {
  const authority = own ?? keyring.destinationCa;
  if (!authority) {
    return tlsRefusal(
      `it re-encrypts, but there is no CA to verify its pods with; ${remedy}, or start the router with --default-destination-ca-path`,
    );
  }
  return 'reason' in authority ? authority : { authority, serverName, namesService: !own && !serverName };
}

export function tlsOf(
  certificate: Certificate | Refusal | undefined,
  trust: RouteTrust | Refusal | undefined,
): RouteTls {
  if (certificate && 'reason' in certificate) return { ...NO_TLS, refusal: certificate };
  if (trust && 'reason' in trust) return { ...NO_TLS, refusal: trust };
  return { certificate, trust, refusal: undefined };
}
