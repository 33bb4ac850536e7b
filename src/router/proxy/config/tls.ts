/** How TLS is terminated. */
import { INTERMEDIATE_CIPHERS, OLD_CIPHERS } from '../../../api/tls-profiles.ts';
import { quoted } from '../../../haproxy/quote.ts';
import type { Materials } from '../../model.ts';
import type { TlsSettings } from '../../settings.ts';
import { FILES } from '../names.ts';

/** For TLS 1.2 and older. */
const PROFILES = new Map([
  ['modern', INTERMEDIATE_CIPHERS],
  ['intermediate', INTERMEDIATE_CIPHERS],
  ['old', OLD_CIPHERS],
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
