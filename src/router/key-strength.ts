/** What OpenSSL's security level 2, which is Debian's, asks of keys and signatures. HAProxy loads nothing weaker. */
import type { KeyObject, X509Certificate } from 'node:crypto';

const MIN_RSA_BITS = 2048;
/** Each handshake with a longer key would keep a thread from all other routes for a tenth of a second. */
const MAX_RSA_BITS = 8192;
const MIN_CURVE_BITS = 224;
/** The curves that TLS 1.3 signs with. */
const TLS_CURVES = ['prime256v1', 'secp384r1', 'secp521r1'];

/** Encoded object identifiers, any of which shows that a signature algorithm is strong enough. */
const STRONG_SIGNATURE = new RegExp(
  [
    '06092a864886f70d01010[b-e]', // RSA with SHA-2
    '06082a8648ce3d04030[1-4]', // ECDSA with SHA-2
    '06032b657[01]', // Ed25519 and Ed448
    '060960864801650304030[1-9a-f]', // DSA with SHA-2, and SHA-3
    '06092a864886f70d01010a30..a0..30..060960864801650304020[1-4]', // RSA-PSS with SHA-2
  ].join('|'),
);

/** `id-ecPublicKey`, then a sequence where the curve's name belongs. Node reports the name all the same. */
const EXPLICIT_CURVE = Buffer.from('06072a8648ce3d020130', 'hex');

/** Where the content of the DER element at `offset` starts and ends. */
function contentAt(der: Buffer, offset: number): { start: number; end: number } {
  const first = der.readUInt8(offset + 1);
  const lengthBytes = first < 0x80 ? 0 : first - 0x80;
  const start = offset + 2 + lengthBytes;
  return { start, end: start + (lengthBytes === 0 ? first : der.readUIntBE(offset + 2, lengthBytes)) };
}

/** Node 20 does not tell a certificate's signature algorithm. It follows the signed part. */
function hasStrongSignature({ raw }: X509Certificate): boolean {
  const algorithm = contentAt(raw, contentAt(raw, contentAt(raw, 0).start).end);
  return STRONG_SIGNATURE.test(raw.toString('hex', algorithm.start, algorithm.end));
}

/** For any certificate of a chain. It reads on from the certificate's name. */
export function weaknessOf(certificate: X509Certificate): string | undefined {
  const { publicKey } = certificate;
  const { modulusLength = Infinity, namedCurve = '' } = publicKey.asymmetricKeyDetails ?? {};
  if (modulusLength < MIN_RSA_BITS) return `has a key of ${modulusLength} bits, and needs at least ${MIN_RSA_BITS}`;
  if (Number(/\d{3}/.exec(namedCurve)?.[0]) < MIN_CURVE_BITS) return `has a key on the weak curve ${namedCurve}`;
  if (certificate.raw.includes(EXPLICIT_CURVE)) {
    return 'spells out its curve, which TLS clients refuse; use P-256, P-384 or P-521 by name';
  }
  if (hasStrongSignature(certificate)) return undefined;
  const selfSigned = certificate.subject === certificate.issuer && certificate.verify(publicKey);
  return selfSigned ? undefined : 'is signed with SHA-1, MD5 or another weak algorithm; have it signed with SHA-256';
}

/** For the key that signs handshakes. It reads on from "the key". */
export function unfitnessOf({ asymmetricKeyType: type, asymmetricKeyDetails }: KeyObject): string | undefined {
  const { modulusLength = 0, namedCurve = 'an unnamed curve' } = asymmetricKeyDetails ?? {};
  switch (type) {
    case 'rsa':
      return modulusLength > MAX_RSA_BITS ? `has ${modulusLength} bits, over the limit of ${MAX_RSA_BITS}` : undefined;
    case 'ec':
      return TLS_CURVES.includes(namedCurve) ? undefined : `is on ${namedCurve}; use P-256, P-384 or P-521`;
    case 'ed25519':
      return undefined;
    default:
      return `is of the type ${type ?? 'unknown'}; use RSA, ECDSA or Ed25519`;
  }
}
