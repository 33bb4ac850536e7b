/** Rules that set and remove headers. */
import { quoted } from '../../../haproxy/quote.ts';
import type { ForwardedPolicy, HeaderAction, TlsSettings } from '../../settings.ts';
import { field } from '../fields.ts';

const HOST = '%[req.fhdr(host)]';

/** A header, its value, and when it is sent. */
const FORWARDED: readonly (readonly [string, string, string])[] = [
  ['X-Forwarded-For', '%[var(sess.src)]', ''],
  ['X-Forwarded-Host', HOST, ''],
  ['X-Forwarded-Port', '%[dst_port]', ''],
  ['X-Forwarded-Proto', '%[ssl_fc,iif(https,http)]', ''],
  ['X-Forwarded-Proto-Version', 'h2', '{ fc_http_major 2 }'],
  ['Forwarded', `for=%[var(sess.node)];host=${HOST};proto=%[ssl_fc,iif(https,http)]`, ''],
];

/** An address is slow to print, so that is done once for a connection. */
export const NAME_CLIENT = [
  'tcp-request session set-var-fmt(sess.src) %[src]',
  'tcp-request session set-var(sess.node) var(sess.src)',
  `tcp-request session set-var-fmt(sess.node) '"[%[src]]"' if { var(sess.src) -m sub : }`,
];

const CLIENT_CERTIFICATE = {
  'X-SSL': '%[ssl_fc]',
  'X-SSL-Client-Verify': '%[ssl_c_verify]',
  'X-SSL-Client-Serial': '%{+Q}[ssl_c_serial,hex]',
  'X-SSL-Client-Version': '%{+Q}[ssl_c_version]',
  'X-SSL-Client-SHA1': '%{+Q}[ssl_c_sha1,hex]',
  'X-SSL-Client-DN': '%{+Q}[ssl_c_s_dn]',
  'X-SSL-Client-CN': '%{+Q}[ssl_c_s_dn(cn)]',
  'X-SSL-Issuer': '%{+Q}[ssl_c_i_dn]',
  'X-SSL-Client-NotBefore': '%{+Q}[ssl_c_notbefore]',
  'X-SSL-Client-NotAfter': '%{+Q}[ssl_c_notafter]',
  'X-SSL-Client-DER': '%{+Q}[ssl_c_der,base64]',
};

export function headerActionRules(phase: 'http-request' | 'http-response', actions: readonly HeaderAction[]): string[] {
  return actions.map(({ name, value }) =>
    value === undefined
      ? `${phase} del-header ${quoted(name)}`
      : `${phase} set-header ${quoted(name)} ${quoted(value)}`,
  );
}

function forwardedRules(policy: ForwardedPolicy, condition: string): string[] {
  if (policy === 'never') return [];
  const names = policy === 'replace' ? new Set(FORWARDED.map(([name]) => name)) : [];
  return [
    ...Array.from(names, (name) => `http-request del-header ${name} if ${condition}`),
    ...FORWARDED.map(([name, value, when]) => {
      const absent = policy === 'if-none' ? `!{ req.fhdr(${name}) -m found }` : '';
      return `http-request add-header ${name} ${value} if ${[when, condition, absent].filter(Boolean).join(' ')}`;
    }),
  ];
}

/** For the routes that have the router's policy. */
export function usualForwardedRules(policy: ForwardedPolicy): string[] {
  return [
    `http-request set-var(txn.forwarded,ifnotempty) ${field('forwarded')}`,
    ...forwardedRules(policy, '!{ var(txn.forwarded) -m found }'),
  ];
}

/** For the routes that have one of their own. */
export function ownForwardedRules(policies: readonly ForwardedPolicy[]): string[] {
  return policies.flatMap((policy) => forwardedRules(policy, `{ var(txn.forwarded) -m str ${policy} }`));
}

/** What a client may not claim for itself. */
export function untrustedHeaderRules({ filterClientHeaders }: TlsSettings): string[] {
  const names = ['Proxy', ...(filterClientHeaders ? ['X-SSL', 'X-SSL-Issuer', 'X-SSL-Client- -m beg'] : [])];
  return names.map((name) => `http-request del-header ${name}`);
}

export function clientCertificateRules({ clientCertificates, clientSubject }: TlsSettings): string[] {
  if (!clientCertificates) return [];
  return [
    ...(clientSubject ? [`http-request deny unless { ssl_c_s_dn -m reg -- ${quoted(clientSubject)} }`] : []),
    ...Object.entries(CLIENT_CERTIFICATE).map(([name, value]) => `http-request set-header ${name} ${value}`),
  ];
}
