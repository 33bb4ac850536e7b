/** What may be told of a certificate: its names, its issuer and its dates. */
import { X509Certificate } from 'node:crypto';
import type { RouterSummary } from '../../api/findings/router.ts';
import { formatIp, parseIp } from '../../api/ip.ts';
import { parentDomain, type Certificate } from '../model.ts';

export type Particulars = RouterSummary['certificates'][number];

export interface Leaf {
  /** In hex, as HAProxy gives it. */
  readonly sha1: string;
  readonly particulars: Particulars;
}

/** Node's names for them. A subject or issuer has one `KEY=value` on each line. */
type Fields = Pick<X509Certificate, 'subjectAltName' | 'subject' | 'issuer' | 'validFrom' | 'validTo'>;

function attribute(name: string | undefined, key: 'CN' | 'O'): string | undefined {
  return new RegExp(`^${key}=(.*)$`, 'm').exec(name ?? '')?.[1];
}

function canonical(name: string): string {
  const address = parseIp(name);
  return address === undefined ? name : formatIp(address);
}

function particularsOf({ subjectAltName = '', subject, issuer, validFrom, validTo }: Fields): Particulars {
  const listed = subjectAltName.matchAll(/(?:^|, )(?:DNS|IP Address):([^,]+)/g);
  const names = Array.from(listed, ([, name = '']) => canonical(name));
  const commonName = attribute(subject, 'CN');
  const iso = (text: string): string => new Date(Date.parse(text) || 0).toISOString();
  return {
    names: names.length === 0 && commonName ? [commonName] : names,
    issuer: attribute(issuer, 'CN') ?? attribute(issuer, 'O') ?? '',
    selfSigned: subject === issuer,
    notBefore: iso(validFrom),
    notAfter: iso(validTo),
  };
}

export function leafOf({ pem }: Certificate): Leaf {
  const leaf = new X509Certificate(pem);
  return { sha1: leaf.fingerprint.replaceAll(':', ''), particulars: particularsOf(leaf) };
}

/** From the fields of HAProxy's `show ssl cert`. */
export function shownLeaf(shown: Readonly<Record<string, string | undefined>>): Leaf {
  const lines = (name = ''): string => name.replaceAll(/\/(?=\w+=)/g, '\n');
  const particulars = particularsOf({
    subjectAltName: shown['Subject Alternative Name'],
    subject: lines(shown.Subject),
    issuer: lines(shown.Issuer),
    validFrom: shown.notBefore ?? '',
    validTo: shown.notAfter ?? '',
  });
  return { sha1: shown['SHA1 FingerPrint'] ?? '', particulars };
}

/** `host` is as in a URL. A wildcard stands for one label. */
export function coversHost({ names }: Particulars, host: string): boolean {
  const bare = canonical(host.replace(/^\[|[\].]$/g, ''));
  const fitting = parseIp(bare) === undefined ? [bare, `*.${parentDomain(bare)}`] : [bare];
  return names.some((name) => fitting.includes(name.toLowerCase()));
}
