/** Parsers for what OpenSSL and PCRE will be given, so that a slip is named here and not by HAProxy. */
import { createSecureContext, type SecureContextOptions } from 'node:tls';
import { TLS_VERSIONS, type TlsVersion } from '../../router/settings.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { wordOf } from '../arguments.ts';
import { line, refuse } from './values.ts';

const PROFILES = ['modern', 'intermediate', 'old'];
const SUITES = [
  'TLS_AES_128_GCM_SHA256',
  'TLS_AES_256_GCM_SHA384',
  'TLS_CHACHA20_POLY1305_SHA256',
  'TLS_AES_128_CCM_SHA256',
  'TLS_AES_128_CCM_8_SHA256',
];

function items(text: string): string[] {
  return text.split(/[\s:,]+/).filter(Boolean);
}

function opensslTakes(options: SecureContextOptions): boolean {
  try {
    createSecureContext(options);
    return true;
  } catch {
    return false;
  }
}

export function tlsVersion(text: string): TlsVersion {
  return wordOf(TLS_VERSIONS)(text.trim().replace(/^(?:TLSv?)?1(?:\.(\d))?$/i, (_, minor = '0') => `TLSv1.${minor}`));
}

export function ciphers(text: string): string {
  const profile = text.trim().toLowerCase() || 'intermediate';
  if (PROFILES.includes(profile)) return profile;
  // Node would take a list of TLS 1.3 suites alone, and HAProxy does not.
  const list = items(text).filter((item) => !item.startsWith('TLS_'));
  if (list.length > 0 && /^[\w!+@=.:-]+$/.test(list.join(':')) && opensslTakes({ ciphers: list.join(':') })) {
    return list.join(':');
  }
  return refuse(`It must be ${PROFILES.join(', ')}, or a list in which OpenSSL finds a cipher for TLS 1.2 or below.`);
}

export function ciphersuites(text: string): string {
  return items(text).map(wordOf(SUITES)).join(':');
}

export function curves(text: string): string {
  // HAProxy's OpenSSL may be newer than Node's, and know the post-quantum groups.
  const known = (curve: string): boolean =>
    /^\w*MLKEM\d+$/i.test(curve) || (/^(?!auto$)[\w-]+$/.test(curve) && opensslTakes({ ecdhCurve: curve }));
  return items(text).every(known) ? items(text).join(':') : refuse('It must be a list such as X25519:P-256.');
}

/** PCRE has syntax that JavaScript lacks, so only what both refuse is refused. */
export function pattern(text: string): string {
  try {
    new RegExp(line(text).replace(/\(\?[a-zA-Z-]+\)/g, ''));
  } catch (error) {
    const fault = /: (Unterminated [a-z ]+|Unmatched '\)'|\\ at end of pattern)$/.exec(messageOf(error))?.[1];
    if (fault) refuse(`It must be a regular expression: ${fault.toLowerCase()}.`);
  }
  return line(text);
}
