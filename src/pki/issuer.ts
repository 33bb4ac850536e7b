/** Who signed a certificate. Unlike its neighbours, this file is quick to load. */
import type { X509Certificate } from 'node:crypto';

export function isSelfSigned(certificate: X509Certificate): boolean {
  return certificate.subject === certificate.issuer && certificate.verify(certificate.publicKey);
}
