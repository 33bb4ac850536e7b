/** Makes a certificate, which Node cannot. The library is slow to load, so import this file only when it is needed. */
import 'reflect-metadata';
import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

/** Both as PEM. */
export interface Pair {
  readonly certificate: string;
  readonly key: string;
}

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const DAY_MS = 86_400_000;

export async function newKey(): Promise<webcrypto.CryptoKeyPair & { key: string }> {
  const keys = await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  return { ...keys, key: KeyObject.from(keys.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString() };
}

/** It begins a day early, since a client's clock may be behind. */
export function validity(days: number, now: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(now - DAY_MS), notAfter: new Date(now + days * DAY_MS) };
}

export function serverExtensions(names: readonly string[]): x509.Extension[] {
  return [
    new x509.BasicConstraintsExtension(false, undefined, true),
    new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    new x509.SubjectAlternativeNameExtension(names.map((value) => ({ type: isIP(value) ? 'ip' : 'dns', value }))),
  ];
}

/** A server's certificate for one DNS name. */
export async function selfSigned(name: string, days: number): Promise<Pair> {
  const { key, ...keys } = await newKey();
  const certificate = await x509.X509CertificateGenerator.createSelfSigned({
    // A common name has at most 64 characters, and clients go by the alternative name.
    name: [{ CN: [name.slice(0, 64)] }],
    ...validity(days, Date.now()),
    keys,
    signingAlgorithm: ALGORITHM,
    extensions: serverExtensions([name]),
  });
  return { certificate: `${certificate.toString('pem')}\n`, key };
}
