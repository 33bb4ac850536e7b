/** Admission: which routes get their host and path. Pure, and the order of the input never matters. */
import { quote } from '../api/fields.ts';
import { claimedHost, compareAges, parentDomain, type Claim, type Refusal } from './model.ts';
import type { AdmissionPolicy } from './settings.ts';

export const DNS_NAME =
  /^(?=.{1,253}$)[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?(?:\.[a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?)*$/;
/** Escaped, a longer path might not fit in one line to the proxy. */
const MAX_PATH_LENGTH = 4096;

export function covers(domain: string, host: string): boolean {
  return `.${host}`.endsWith(`.${domain.toLowerCase().replace(/^\.|\.$/g, '')}`);
}

function refusalByPolicy(claim: Claim, policy: AdmissionPolicy): Refusal | undefined {
  const { host, wildcard } = claim;
  const reason = 'RouteNotAdmitted';
  const denied = policy.deniedDomains.find((domain) => covers(domain, host));
  if (denied !== undefined) {
    return { reason, about: 'host', message: `the host ${quote(host)} is in the denied domain ${denied}` };
  }
  // A wildcard also answers for the hosts beside its own, so all of them must be allowed.
  const claimed = claimedHost(claim);
  if (policy.allowedDomains.length > 0 && !policy.allowedDomains.some((domain) => covers(domain, claimed))) {
    const message = `the host ${quote(claimed)} is in none of the allowed domains: ${policy.allowedDomains.join(', ')}`;
    return { reason, about: 'host', message };
  }
  if (wildcard && !policy.allowWildcardRoutes) {
    return { reason, about: 'wildcard', message: 'wildcard routes are off; --allow-wildcard-routes turns them on' };
  }
  return undefined;
}

function refusalOfAnyHost({ allowedDomains, deniedDomains }: AdmissionPolicy): Refusal | undefined {
  if (allowedDomains.length === 0 && deniedDomains.length === 0) return undefined;
  const message = 'it would answer for any host, but this router allows or denies some domains; give it a host';
  return { reason: 'RouteNotAdmitted', about: 'host', message };
}

function refusalOfHost(claim: Claim, policy: AdmissionPolicy): Refusal | undefined {
  const { host, wildcard } = claim;
  const refusal = refusalByPolicy(claim, policy);
  if (refusal) return refusal;
  if (!DNS_NAME.test(host)) {
    const rule = host.startsWith('*.')
      ? 'for a wildcard Route, write a host such as wildcard.example.com and set wildcardPolicy to Subdomain'
      : 'it must have only lower-case letters, digits, dashes and dots, at most 63 to a label and 253 in all';
    return { reason: 'InvalidHost', about: 'host', message: `the host ${quote(host)} is not a DNS name: ${rule}` };
  }
  if (wildcard && parentDomain(host) === '') {
    return { reason: 'InvalidHost', about: 'host', message: `the wildcard host ${quote(host)} has no parent domain` };
  }
  return undefined;
}

/** What there is against a claim whatever other routes there are. A claim that fails here holds nothing. */
export function screen(claim: Claim, policy: AdmissionPolicy): Refusal | undefined {
  const refusal = claim.host === '' ? refusalOfAnyHost(policy) : refusalOfHost(claim, policy);
  if (refusal || claim.path.length <= MAX_PATH_LENGTH) return refusal;
  return { reason: 'RouteNotAdmitted', about: 'path', message: `its path is over ${MAX_PATH_LENGTH} characters` };
}

function compareText(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}

export function oldestFirst(a: Claim, b: Claim): number {
  return compareAges(a.age, b.age) || compareText(a.key, b.key);
}

/** Enough of a set of winners to name the oldest one from outside any namespace. */
interface Owners {
  readonly oldest: Claim;
  oldestOther?: Claim;
}

/** The winners on one host. */
interface Holders {
  readonly oldest: Claim;
  readonly byPlace: Map<string, Claim>;
  oldestTls?: Claim;
}

function outsider(owners: Owners | undefined, { namespace }: Claim): Claim | undefined {
  return owners?.oldest.namespace === namespace ? owners.oldestOther : owners?.oldest;
}

function placeOf({ match, path }: Claim): string {
  return match + path;
}

function rivalOnHost(holders: Holders | undefined, claim: Claim): Claim | undefined {
  const { termination } = claim;
  const tls = termination && holders?.oldestTls;
  // The TLS handshake picks passthrough before any path is known, so it shares a host with no other TLS route.
  const passthrough = termination === 'passthrough' || tls?.termination === 'passthrough';
  return holders?.byPlace.get(placeOf(claim)) ?? (passthrough ? tls : undefined);
}

function lostTo(rival: Claim, what: string): Refusal {
  return { reason: 'HostAlreadyClaimed', about: 'host', message: `${rival.key} is older, and ${what}` };
}

/** The losers among claims that passed `screen`, by key. A claim loses only to an older one that did not lose. */
export function judgeClaims(claims: Iterable<Claim>, policy: AdmissionPolicy): Map<string, Refusal> {
  const losers = new Map<string, Refusal>();
  const hosts = new Map<string, Holders>();
  const domains = new Map<string, Owners>();

  for (const claim of [...claims].sort(oldestFirst)) {
    const host = claimedHost(claim);
    const domain = parentDomain(claim.host);
    const holders = hosts.get(host);
    const owners = domains.get(domain);

    const owner = claim.wildcard
      ? outsider(owners, claim)
      : (outsider(holders, claim) ?? outsider(hosts.get(`*.${domain}`), claim));
    // Nobody owns "any host": namespaces share it by path.
    if (owner && host !== '' && policy.namespaceOwnershipCheck) {
      losers.set(claim.key, lostTo(owner, `its namespace owns ${claimedHost(owner)}`));
      continue;
    }
    const rival = rivalOnHost(holders, claim);
    if (rival) {
      const same = claim.match === 'fallback' ? 'a default backend' : 'the same path';
      const what = placeOf(rival) === placeOf(claim) ? same : 'TLS, which passthrough cannot share,';
      losers.set(claim.key, lostTo(rival, `has ${what} on ${host || 'any host'}`));
      continue;
    }

    const winners: Holders = holders ?? { oldest: claim, byPlace: new Map() };
    hosts.set(host, winners);
    winners.byPlace.set(placeOf(claim), claim);
    if (claim.termination) winners.oldestTls ??= claim;
    if (!owners) domains.set(domain, { oldest: claim });
    else if (owners.oldest.namespace !== claim.namespace) owners.oldestOther ??= claim;
  }
  return losers;
}
