/** The names that the configuration and the live commands must agree on. Files are relative to HAProxy's folder. */
import { createHash } from 'node:crypto';

export const MAPS = {
  /** Every route, for plain HTTP. */
  routes: 'routes.map',
  /** The routes that forward plain HTTP, for a request whose best match ignores it. */
  plain: 'plain.map',
  https: 'https.map',
  sni: 'sni.map',
  /** Who owns each host, for a request that matches nothing on it. */
  hosts: 'hosts.map',
  allow: 'allow.map',
} as const;

export const FILES = {
  config: 'haproxy.cfg',
  serverState: 'servers.state',
  clientCa: 'client-ca.pem',
  clientCrl: 'client-crl.pem',
  503: '503.http',
  404: '404.http',
} as const;

/** It is there only while HAProxy starts. */
export const KEY_FOLDER = 'keys';
export const DEFAULT_CERTIFICATE = `${KEY_FOLDER}/default.pem`;

/** By its first content. The number keeps it apart from a file that had the same, and was renewed. */
export function certificateFile(id: string, number: number): string {
  return `${KEY_FOLDER}/${id}-${number}.pem`;
}

/** By its content, since HAProxy's servers go on trusting what a file held when they were added. */
export function authorityFile(id: string): string {
  return `${KEY_FOLDER}/ca-${id}.pem`;
}

/**
 * Each kind of certificate has a listener of its own, which the SNI picks. In one list HAProxy would prefer an ECDSA
 * wildcard to a host's own RSA certificate.
 */
export const TERMINATORS = {
  exact: { backend: 'be_sni', socket: 'tls-exact.sock', list: 'exact.list' },
  wildcard: { backend: 'be_sni_wildcard', socket: 'tls-wildcard.sock', list: 'wildcard.list' },
  default: { backend: 'be_no_sni', socket: 'tls-default.sock' },
} as const;

/** OpenShift's names, which dashboards know. */
export const FRONTENDS = { http: 'public', https: 'public_ssl', sni: 'fe_sni', noSni: 'fe_no_sni' } as const;

/** What OpenShift begins a backend's name with, by its route's termination. */
export const BACKEND_PREFIXES = { '': 'be_http', edge: 'be_edge_http', reencrypt: 'be_secure', passthrough: 'be_tcp' };

/** Begins the name of every pooled backend, and of nothing else that a map may give. */
export const SLOT_PREFIX = 'slot_';

/** Stands for a text in a name. It is long enough that no tenant can find another's. */
export function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 24);
}
