/** The router's own certificates: from its files, or made by itself. */
import { X509Certificate } from 'node:crypto';
import { chmod, mkdir, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { readCertificate } from '../certificates.ts';
import type { Certificate } from '../model.ts';
import { readText } from './follow.ts';

const VALID_DAYS = 3650;
const RENEW_WITHIN_MS = 365 * 86_400_000;

/** The operator's own choice, so it need only be one that HAProxy loads. */
export function parseCertificate(certificate: string, key?: string): Certificate {
  const result = readCertificate({ certificate, ...(key !== undefined && { key }) }, { extended: false });
  if ('problem' in result) throw new Error(result.problem);
  return result;
}

/** The key's file is not needed if the certificate's holds the key too. */
export async function readPair(certificateFile: string, keyFile: string): Promise<Certificate> {
  const text = await readText(certificateFile);
  const whole = keyFile === certificateFile || text.includes('PRIVATE KEY-----');
  return parseCertificate(text, whole ? undefined : await readText(keyFile));
}

/** It is kept across restarts, so that clients which have accepted it are not asked again. */
export async function ownCertificate(workDir: string, domain: string): Promise<Certificate> {
  const name = /^[a-z0-9.-]+$/.test(domain) ? `*.${domain}` : 'fairlead.invalid';
  const file = path.join(workDir, 'self-signed.pem');
  const kept = await readPair(file, file).catch(() => undefined);
  const fresh = kept && kept.notAfter - Date.now() > RENEW_WITHIN_MS;
  if (fresh && new X509Certificate(kept.pem).subjectAltName === `DNS:${name}`) return kept;
  const { selfSigned } = await import('../../pki/self-signed.ts');
  const { certificate, key } = await selfSigned(name, VALID_DAYS);
  await mkdir(workDir, { recursive: true, mode: 0o700 });
  await chmod(workDir, 0o700);
  // A file that a crash cuts short is made anew at the next start.
  await rm(file, { force: true });
  await writeFile(file, certificate + key, { mode: 0o600, flag: 'wx' });
  return parseCertificate(certificate, key);
}
