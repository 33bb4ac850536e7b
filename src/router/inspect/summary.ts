/** A router summed up, from its route table. */
import type { RouterSummary } from '../../api/findings/router.ts';
import { claimedHost, type Certificate } from '../model.ts';
import type { RouteSource } from '../objects.ts';
import type { RouteTable } from '../table.ts';
import type { RouteOutcome } from '../verdict.ts';
import { servicesOf } from './backends.ts';
import { placeOf, type Place } from './candidates.ts';
import { leafOf } from './certificate.ts';
import { identityOf, type Subject } from './subject.ts';

const MAX_LISTED = 100;

type Why = Pick<RouterSummary['refused'][number], 'reason' | 'message'>;

const UNMATCHABLE: Why = { reason: 'UnmatchablePath', message: 'no request can match its path' };

function whyNoEndpoint(key: string, table: RouteTable): Why {
  const fault = servicesOf(key, table).find(({ weight, fault }) => weight > 0 && fault)?.fault;
  return { reason: fault?.code ?? 'no-weight', message: fault?.message ?? 'every Service has the weight 0' };
}

function placeIn(object: RouteSource, outcome: RouteOutcome): Place {
  return placeOf({ object, host: claimedHost(outcome), path: outcome.path });
}

export function summarize(subject: Subject): RouterSummary {
  const { table, proxy, defaultCertificate } = subject;
  const counts = { served: 0, refused: 0, withoutEndpoints: 0, outside: table.outsiders().length, pending: 0 };
  const refused: RouterSummary['refused'] = [];
  const withoutEndpoints: RouterSummary['withoutEndpoints'] = [];
  const bringers = new Map<Certificate, string | undefined>([[defaultCertificate, undefined]]);
  for (const { object, routes } of table.verdicts.values()) {
    for (const outcome of routes) {
      const { key, refusal, served } = outcome;
      if (proxy.isPending(key)) counts.pending++;
      if (!served) {
        const { reason, message } = refusal ?? UNMATCHABLE;
        if (++counts.refused <= MAX_LISTED) refused.push({ ...placeIn(object, outcome), reason, message });
        continue;
      }
      counts.served++;
      if (served.servers.every(({ weight }) => weight === 0) && ++counts.withoutEndpoints <= MAX_LISTED)
        withoutEndpoints.push({ ...placeIn(object, outcome), ...whyNoEndpoint(key, table) });
      const certificate = served.presents?.certificate;
      if (certificate && !bringers.has(certificate)) bringers.set(certificate, `${served.namespace}/${served.name}`);
    }
  }
  const certificates = [...bringers]
    .sort(([a], [b]) => a.notAfter - b.notAfter)
    .slice(0, MAX_LISTED)
    .map(([certificate, route]) => ({ ...leafOf(certificate).particulars, route }));
  return { router: identityOf(subject), counts, refused, withoutEndpoints, certificates };
}
