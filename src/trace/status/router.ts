/** What a router's own summary says: on a host, and of each shard in a cluster. */
import type { RouterSummary } from '../../api/findings/router.ts';
import { joinPort } from '../../api/ip.ts';
import type { Concern, ShardRow } from './model.ts';
import { plural } from '../../node/describe.ts';
import { someOf } from '../words.ts';

const DAY_MS = 86_400_000;
/** As in the charts' alerts. */
const NEAR_EXPIRY_MS = 14 * DAY_MS;

const REMEDIES = new Map([['HostAlreadyClaimed', 'give it another host, or remove the older route that has this one']]);

interface Refused {
  readonly subject: string;
  readonly shard: string;
  readonly reason: string;
  readonly message: string;
}

export function refusal({ subject, shard, reason, message }: Refused): Concern {
  return {
    severity: 'problem',
    code: 'refused',
    subject,
    message: `the router ${shard} refuses it: ${message || reason}`,
    remedy: REMEDIES.get(reason),
  };
}

function subjectOf({ kind, namespace, name }: RouterSummary['refused'][number]): string {
  return `${kind} ${namespace}/${name}`;
}

function expiries({ router, certificates }: RouterSummary, now: number): Concern[] {
  return certificates.flatMap(({ route, names, notBefore, notAfter }): Concern[] => {
    const leftMs = Date.parse(notAfter) - now;
    const owner = route === undefined ? `the default certificate of ${router.name}` : `the certificate of ${route}`;
    const subject = names.length > 0 ? `${owner} (${someOf(names)})` : owner;
    const day = notAfter.slice(0, 10);
    if (leftMs < 0)
      return [{ severity: 'problem', code: 'expired', subject, message: `it expired on ${day}`, remedy: 'renew it' }];
    if (Date.parse(notBefore) > now)
      return [{ severity: 'problem', code: 'not-yet-valid', subject, message: `it is not valid before ${notBefore}` }];
    if (leftMs >= NEAR_EXPIRY_MS) return [];
    const message = `it expires within ${plural(Math.ceil(leftMs / DAY_MS), 'day')}, on ${day}`;
    return [{ severity: 'warning', code: 'expiring', subject, message, remedy: 'renew it' }];
  });
}

/** `known` says whether a refusal has been reported from the object's own status. */
export function routerConcerns(
  summary: RouterSummary,
  now: number,
  known: (kind: 'Route' | 'Ingress') => boolean = () => false,
): Concern[] {
  const { router, counts, refused, withoutEndpoints } = summary;
  const subject = `the router ${router.name}`;
  const about = (severity: Concern['severity'], code: string, message: string | false | undefined): Concern[] =>
    message ? [{ severity, code, subject, message }] : [];
  const more = (total: number, listed: number, what: string): string | false =>
    total > listed && `${plural(total - listed, 'more route')} ${what}`;
  return [
    ...about('problem', 'router-unready', router.unready && `it is not ready: ${router.unready}`),
    ...refused
      .filter(({ kind }) => !known(kind))
      .map((each) => refusal({ ...each, subject: subjectOf(each), shard: router.name })),
    ...about('problem', 'refused', !known('Route') && more(counts.refused, refused.length, 'refused')),
    ...withoutEndpoints.map((each): Concern => ({
      severity: 'problem',
      code: 'no-endpoint',
      subject: subjectOf(each),
      message: `${each.host}${each.path} has no endpoint: ${each.message}`,
    })),
    ...about('problem', 'no-endpoint', more(counts.withoutEndpoints, withoutEndpoints.length, 'with no endpoint')),
    ...about('pending', 'router-behind', counts.pending > 0 && `${plural(counts.pending, 'route')} not yet served`),
    ...expiries(summary, now),
  ];
}

export function routerFigures({ router, counts }: RouterSummary): Pick<ShardRow, 'listens' | 'served' | 'refused'> {
  const ports = [router.ports.http, router.ports.https].filter((port) => port !== undefined);
  const listens = router.addresses.flatMap((address) => ports.map((port) => joinPort(address, port)));
  return { listens, served: counts.served, refused: counts.refused };
}
