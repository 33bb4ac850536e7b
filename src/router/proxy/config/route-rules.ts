/** The rules that every pooled backend shares. They read the matched route's settings from its map value. */
import { FORWARDED_POLICIES, type RouterSettings } from '../../settings.ts';
import { field, has, HAS_RARE } from '../fields.ts';
import { MAPS } from '../names.ts';
import { ownForwardedRules, usualForwardedRules } from './headers.ts';

export const LIMIT_TABLES = {
  requests: 'stick-table type string len 64 size 1m expire 30s store conn_cur,http_req_rate(10s)',
  connections: 'stick-table type string len 64 size 1m expire 30s store conn_rate(3s)',
};

/** In each backend, since `defaults` cannot have it. */
export const STICK = 'use-server %[var(txn.sticky)] if { var(txn.sticky) -m found }';

function guardRules(rule: 'http-request' | 'tcp-request content'): string[] {
  const limited = has('limitKey');
  const reaches = (count: string, limit: 'concurrent' | 'connections' | 'requests'): string[] => [
    `${rule} set-var(txn.limit) ${field(limit)} if ${has(limit)}`,
    `${rule} reject if ${has(limit)} { ${count},sub(txn.limit) ge 0 }`,
  ];
  return [
    `${rule} set-var(txn.ip) src,ipmask(32,128),hex`,
    `${rule} set-var(txn.digits) var(txn.ip),length`,
    `${rule} reject if ${has('allowlist')} !{ ${field('allowlist')},concat(/,txn.digits,/),concat(,txn.ip),map_beg(${MAPS.allow}) -m found }`,
    `${rule} set-var(txn.client) ${field('limitKey')},concat(/,txn.ip) if ${limited}`,
    `${rule} track-sc0 var(txn.client) table requests if ${limited}`,
    '# A kept-alive connection counts once.',
    `${rule} track-sc1 var(txn.client) table connections if ${limited} !{ var(sess.counted),strcmp(txn.client) eq 0 }`,
    `${rule} set-var(sess.counted) var(txn.client) if ${limited}`,
    ...reaches('sc0_conn_cur', 'concurrent'),
    ...reaches('sc1_conn_rate', 'connections'),
    ...(rule === 'http-request' ? reaches('sc0_http_req_rate', 'requests') : []),
  ];
}

const READ_COOKIE = String.raw`# A server that is added live cannot have a cookie option, so its name is the cookie's value.
http-request set-var(txn.cookie,ifnotempty) ${field('cookie')}
http-request set-var(txn.cookies) req.fhdr(cookie)
acl has_cookies var(txn.cookies) -m found
acl has_sticky var(txn.sticky) -m found
# That is the last line only, and a proxy in front may pass HTTP/2's cookies on as a line each.
http-request set-var(txn.cookies) 'req.hdrs,regsub("(?:cookie: *([^\r]*)|.*)\r?\n",";\1",gi),regsub(";[; ]*","; ",g),rtrim("; ")' if has_cookies { req.fhdr_cnt(cookie) gt 1 }
http-request set-var(txn.sticky) 'var(txn.cookie),concat("; ",txn.cookies),regsub("^([^;]+)(?:(?:;.*)?; *\1=([0-9a-f]{32}) *(?:;.*)?|;.*)$","\2"),word(1,;)' if has_cookies
http-request set-header Cookie '%[var(txn.cookie),concat("; ",txn.cookies),regsub("^([^;]+)((?:;.*)?); *\1=[0-9a-f]{32} *((?:;.*)?)$","\2\3"),ltrim("; ")]' if has_sticky
http-request del-header Cookie if has_sticky { req.fhdr(cookie) -m len 0 }`;

const SET_COOKIE = `acl wants_cookie ${field('cookie')} -m len 1:
acl stuck srv_name,strcmp(txn.sticky) eq 0
http-response add-header Set-Cookie "%[${field('cookie')}]=%[srv_name]; path=/; HttpOnly%[${field('cookieAttributes')},b64dec]" if !stuck wants_cookie
http-response add-header Cache-Control private if !stuck wants_cookie`;

const REWRITE = String.raw`acl rewrites var(txn.rest) -m found
http-request set-var(txn.path) path
http-request set-var(txn.rest) '${field('rewriteFrom')},b64dec,concat(,txn.path),regsub("^([^?]*)\?\1","")' if ${has('rewriteTo')}
http-request set-path %[${field('rewriteTo')},b64dec] if rewrites { var(txn.rest) -m len 0 }
http-request set-path '%[${field('rewriteTo')},b64dec,regsub("/$","")]%[var(txn.rest)]' if rewrites { var(txn.rest) -m len 1: }`;

export function httpRouteRules({ defaults }: RouterSettings): string[] {
  return [
    ...usualForwardedRules(defaults.forwarded),
    `http-request allow unless { req.fhdr(cookie) -m found } || ${HAS_RARE}`,
    ...READ_COOKIE.split('\n'),
    `http-request allow unless ${HAS_RARE}`,
    ...guardRules('http-request'),
    `http-request set-timeout server ${field('serverTimeout')} if ${has('serverTimeout')}`,
    `http-request set-timeout tunnel ${field('tunnelTimeout')} if ${has('tunnelTimeout')}`,
    ...ownForwardedRules(FORWARDED_POLICIES.filter((policy) => policy !== defaults.forwarded)),
    ...REWRITE.split('\n'),
    ...SET_COOKIE.split('\n'),
    `http-response set-header Strict-Transport-Security %[${field('hsts')},b64dec] if ${has('hsts')}`,
  ];
}

export function tcpRouteRules(): string[] {
  return [`tcp-request content accept unless ${HAS_RARE}`, ...guardRules('tcp-request content')];
}
