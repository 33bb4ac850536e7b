/** How TLS is terminated. */
import { quoted } from '../../../haproxy/quote.ts';
import type { Materials } from '../../model.ts';
import type { TlsSettings } from '../../settings.ts';
import { FILES } from '../names.ts';

const FORWARD_SECRET = ['AES128-GCM-SHA256', 'AES256-GCM-SHA384', 'CHACHA20-POLY1305'];
const CBC = ['AES128-SHA256', 'AES128-SHA', 'AES256-SHA384', 'AES256-SHA'];

function withEcdhe(ciphers: readonly string[]): string[] {
  return ciphers.flatMap((cipher) => [`ECDHE-ECDSA-${cipher}`, `ECDHE-RSA-${cipher}`]);
}

/** For TLS 1.2 and older. */
const PROFILES = new Map([
  ['modern', withEcdhe(FORWARD_SECRET)],
  ['intermediate', withEcdhe(FORWARD_SECRET)],
  [
    'old',
    [
      ...withEcdhe([...FORWARD_SECRET, ...CBC]),
      ...['AES128-GCM-SHA256', 'AES256-GCM-SHA384', 'AES128-SHA256', 'AES256-SHA256', 'AES128-SHA', 'AES256-SHA'],
    ],
  ],
]);

export function globalTlsLines({ ciphers, ciphersuites, minVersion, maxVersion }: TlsSettings): string[] {
  const list = PROFILES.get(ciphers)?.join(':') ?? ciphers;
  // OpenSSL 3 speaks nothing below TLS 1.2 at any higher level.
  const level = minVersion < 'TLSv1.2' && !list.includes('@SECLEVEL') ? ':@SECLEVEL=0' : '';
  return [
    `ssl-default-bind-ciphers ${quoted(list + level)}`,
    ...(ciphersuites ? [`ssl-default-bind-ciphersuites ${quoted(ciphersuites)}`] : []),
    `ssl-default-bind-options ssl-min-ver ${minVersion}${maxVersion ? ` ssl-max-ver ${maxVersion}` : ''}`,
    'ssl-load-extra-files none',
  ];
}

/** For each TLS listener. An entry of its list may add HTTP/2. */
export function bindTlsOptions({ curves, clientCertificates }: TlsSettings, { clientCrl }: Materials): string {
  return [
    'alpn http/1.1',
    ...(curves ? [`curves ${quoted(curves)}`] : []),
    ...(clientCertificates ? [`verify ${clientCertificates} ca-file ${FILES.clientCa}`] : []),
    ...(clientCertificates && clientCrl ? [`crl-file ${FILES.clientCrl}`] : []),
  ].join(' ');
}
