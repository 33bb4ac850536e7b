/** The frontends' rules that find a request's route, and leave its map value in `txn.route`. */
import type { RouterSettings } from '../../settings.ts';
import { field } from '../fields.ts';
import { FILES, MAPS, SLOT_PREFIX, TERMINATORS } from '../names.ts';

const ROUTED = '{ var(txn.route) -m found }';
const TO_WILDCARD = 'regsub("^[^.]+","*")';
const NOT_A_HOST = String.raw`^(?!(?:[-a-z0-9._]*|\[[0-9a-f:.]+\])(?::[0-9]*)?$)`;

const EMPTY_LENGTH = '{ req.fhdr(content-length) -m len 0 }';

function lookUp(map: string, condition: string): string[] {
  const rest = `concat(,txn.path,?),map_beg(${map})`;
  return [
    `http-request set-var(txn.route) var(txn.host),${rest} if ${condition}`,
    `http-request set-var(txn.route) 'var(txn.host),${TO_WILDCARD},${rest}' if ${condition}`,
    `http-request set-var(txn.route) var(txn.anyhost),${rest} if ${condition}`,
  ];
}

/** With no match on its own host, a request may go to a route with no host, unless another namespace owns its own. */
function afterLookUp({ policy, noRouteStatus }: RouterSettings): string[] {
  const unowned = 'unless { var(txn.owner) -m found }';
  const foreign = `{ ${field('namespace')} -m len 1: } { var(txn.owner) -m found } !{ var(txn.owner),field(1,|),strcmp(txn.namespace) eq 0 }`;
  return [
    `http-request set-var(txn.owner) var(txn.host),map_str(${MAPS.hosts})`,
    `http-request set-var(txn.owner) 'var(txn.host),${TO_WILDCARD},map_str(${MAPS.hosts})' ${unowned}`,
    ...(policy.namespaceOwnershipCheck
      ? [`http-request set-var(txn.namespace) ${field('namespace')}`, `http-request unset-var(txn.route) if ${foreign}`]
      : []),
    `http-request return status 404 errorfile ${FILES[404]} if !${ROUTED} { var(txn.owner) -m end |404 }`,
    `http-request return status ${noRouteStatus} errorfile ${FILES[noRouteStatus]} unless ${ROUTED}`,
  ];
}

/**
 * Most requests name their host just as the map has it, and are done after one lookup. The host is joined to the path
 * for that, and goes into Forwarded, so it may hold nothing but a host.
 */
function firstLookUp(map: string): string[] {
  return [
    `http-request set-var(txn.route) base,concat(?),map_beg(${map})`,
    `http-request allow if { var(txn.route) -m beg ${SLOT_PREFIX} } !{ req.fhdr(host) -m sub / , * } !${EMPTY_LENGTH}`,
    'http-request unset-var(txn.route)',
    'http-request set-var(txn.authority) req.fhdr(host),lower',
    `http-request deny deny_status 400 if { var(txn.authority) -m reg '${NOT_A_HOST}' } || ${EMPTY_LENGTH}`,
    'http-request set-header Host %[var(txn.authority)] if { req.fhdr(host),strcmp(txn.authority) lt 0 }',
    'http-request set-var(txn.path) path',
    `http-request set-var(txn.route) var(txn.authority),field(1,:),concat(,txn.path,?),map_beg(${map})`,
    `http-request allow if { var(txn.route) -m beg ${SLOT_PREFIX} }`,
    'http-request set-var(txn.path) str(/) unless { var(txn.path) -m found }',
    String.raw`http-request set-var(txn.host) 'var(txn.authority),field(1,:),regsub("\.$","")'`,
    'http-request set-var(txn.anyhost) str()',
    ...lookUp(map, `!${ROUTED}`),
  ];
}

export function httpLookup(settings: RouterSettings): string[] {
  const ignored = `{ ${field('target')} -m str ignore }`;
  const location = String.raw`'https://%[var(txn.authority),regsub(":[0-9]*$","")]%[pathq]'`;
  return [
    ...firstLookUp(MAPS.routes),
    ...lookUp(MAPS.plain, ignored),
    `http-request unset-var(txn.route) if ${ignored}`,
    ...afterLookUp(settings),
    `http-request redirect location ${location} code 302 if { ${field('target')} -m str redirect }`,
  ];
}

export function httpsLookup(settings: RouterSettings): string[] {
  const passthrough = `{ var(txn.host),map_str(${MAPS.sni}) -m beg ${SLOT_PREFIX} }`;
  return [
    ...firstLookUp(MAPS.https),
    "# A browser may reuse a wildcard's connection for a passthrough host. This makes it open another.",
    `http-request return status 421 if { fc_http_major 2 } ${passthrough}`,
    ...afterLookUp(settings),
  ];
}

/** An exact host comes first. If it has no certificate of its own, it takes that of a wildcard route over it. */
export const SNI_LOOKUP = [
  'tcp-request content set-var(txn.sni) req.ssl_sni,lower if { req.ssl_hello_type 1 }',
  `tcp-request content set-var(txn.route) var(txn.sni),map_str(${MAPS.sni})`,
  `tcp-request content set-var(txn.wildcard) 'var(txn.sni),${TO_WILDCARD},map_str(${MAPS.sni})' if !${ROUTED} || { var(txn.route) -m str ${TERMINATORS.default.backend} }`,
  `tcp-request content set-var(txn.route) var(txn.wildcard) if !${ROUTED} || { var(txn.wildcard) -m str ${TERMINATORS.wildcard.backend} }`,
];
