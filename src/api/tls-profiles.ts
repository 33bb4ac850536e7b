/** The ciphers of the named TLS profiles, in OpenSSL's spelling. */
const FORWARD_SECRET = ['AES128-GCM-SHA256', 'AES256-GCM-SHA384', 'CHACHA20-POLY1305'];
const CBC = ['AES128-SHA256', 'AES128-SHA', 'AES256-SHA384', 'AES256-SHA'];

function withEcdhe(ciphers: readonly string[]): string[] {
  return ciphers.flatMap((cipher) => [`ECDHE-ECDSA-${cipher}`, `ECDHE-RSA-${cipher}`]);
}

export const TLS_13_SUITES = ['TLS_AES_128_GCM_SHA256', 'TLS_AES_256_GCM_SHA384', 'TLS_CHACHA20_POLY1305_SHA256'];

/** For TLS 1.2 and older. */
export const INTERMEDIATE_CIPHERS = withEcdhe(FORWARD_SECRET);
export const OLD_CIPHERS = [
  ...withEcdhe([...FORWARD_SECRET, ...CBC]),
  ...['AES128-GCM-SHA256', 'AES256-GCM-SHA384', 'AES128-SHA256', 'AES256-SHA256', 'AES128-SHA', 'AES256-SHA'],
];
