/** A certificate authority, and the certificates that it signs. As slow to load as self-signed.ts. */
import 'reflect-metadata';
import { createPrivateKey, webcrypto, X509Certificate } from 'node:crypto';
import * as x509 from '@peculiar/x509';
import { isSelfSigned } from './issuer.ts';
import { newKey, serverExtensions, validity, type Pair } from './self-signed.ts';

const CURVES = new Map(Object.entries({ prime256v1: 'P-256', secp384r1: 'P-384', secp521r1: 'P-521' }));

/** The authority may be the user's own, with an RSA key. */
async function signerOf(
  pem: string,
): Promise<{ signingKey: webcrypto.CryptoKey; signingAlgorithm: webcrypto.Algorithm }> {
  const key = createPrivateKey(pem);
  const namedCurve = CURVES.get(key.asymmetricKeyDetails?.namedCurve ?? '');
  const signingAlgorithm = { name: namedCurve ? 'ECDSA' : 'RSASSA-PKCS1-v1_5', namedCurve, hash: 'SHA-256' };
  const der = key.export({ type: 'pkcs8', format: 'der' });
  const signingKey = await webcrypto.subtle.importKey('pkcs8', der, signingAlgorithm, false, ['sign']);
  return { signingKey, signingAlgorithm };
}

/** A renewal keeps the name and the key, so clients that trust either certificate accept what either has signed. */
export async function makeAuthority(name: string, days: number, now: number, earlier?: Pair): Promise<Pair> {
  if (earlier && !isSelfSigned(new X509Certificate(earlier.certificate))) {
    throw new Error('only its issuer can renew an intermediate CA');
  }
  const old = earlier && new x509.X509Certificate(earlier.certificate);
  const { key, publicKey } = old ? { key: earlier.key, publicKey: old.publicKey } : await newKey();
  const subject = old?.subjectName ?? [{ CN: [name] }];
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: subject,
    publicKey,
    ...validity(days, now),
    ...(await signerOf(key)),
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
      await x509.SubjectKeyIdentifierExtension.create(publicKey),
    ],
  });
  return { certificate: `${certificate.toString('pem')}\n`, key };
}

/** A server's certificate, followed by the authority's. */
export async function issue(authority: Pair, names: readonly string[], days: number, now: number): Promise<Pair> {
  const issuer = new x509.X509Certificate(authority.certificate);
  const keyId = issuer.getExtension(x509.SubjectKeyIdentifierExtension)?.keyId;
  const { key, publicKey } = await newKey();
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [{ CN: names.slice(0, 1).map((name) => name.slice(0, 64)) }],
    issuer: issuer.subjectName,
    publicKey,
    ...validity(days, now),
    ...(await signerOf(authority.key)),
    extensions: [...serverExtensions(names), ...(keyId ? [new x509.AuthorityKeyIdentifierExtension(keyId)] : [])],
  });
  return { certificate: `${certificate.toString('pem')}\n${authority.certificate}`, key };
}
