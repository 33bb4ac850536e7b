/** Certificate revocation lists, as HAProxy's `crl-file` takes them. */
import { createSecureContext } from 'node:tls';
import { formatPem } from '../pem.ts';

const DER_SEQUENCE = 0x30;

/** Takes PEM, or one list in DER as CAs publish it. Gives PEM with nothing but the lists, which OpenSSL has parsed. */
export function parseRevocationLists(bytes: Buffer): string {
  const text = bytes.toString('latin1');
  const [, ...blocks] = text.split('-----BEGIN X509 CRL-----');
  const lists: Buffer[] = blocks.map((block, index) => {
    const end = block.indexOf('-----END X509 CRL-----');
    if (end < 0) throw new Error(`list ${index + 1} breaks off`);
    return Buffer.from(block.slice(0, end), 'base64');
  });
  if (lists.length === 0 && bytes[0] === DER_SEQUENCE) lists.push(bytes);
  if (lists.length === 0) throw new Error('it has no X509 CRL block');
  return lists
    .map((der, index) => {
      const crl = formatPem({ label: 'X509 CRL', der });
      try {
        createSecureContext({ crl });
        return crl;
      } catch {
        throw new Error(`list ${index + 1} is damaged`);
      }
    })
    .join('');
}
