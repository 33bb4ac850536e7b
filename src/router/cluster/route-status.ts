/** This router's entry in a Route's status. */
import * as z from 'zod';
import { timestamp } from '../../kube/status.ts';
import type { Refusal } from '../model.ts';
import { secretsOf } from '../../api/references.ts';
import type { RouterSettings } from '../settings.ts';
import type { Verdict } from '../verdict.ts';

const text = z.string().nullish();
/** Loose, since what others wrote is written back as it is. */
const condition = z.looseObject({ type: text, status: text, reason: text, message: text, lastTransitionTime: text });
const entry = z.looseObject({
  routerName: text,
  host: text,
  wildcardPolicy: text,
  routerCanonicalHostname: text,
  conditions: z.array(condition).nullish(),
});
const routeStatus = z.compile(z.object({ ingress: z.array(entry).nullish() }).nullish());

export type Entry = z.infer<typeof entry>;
type Condition = z.infer<typeof condition>;
type Identity = Pick<RouterSettings, 'name' | 'canonicalHostname'>;

const MAX_MESSAGE = 4096;
/** A replica that started after a Secret was deleted gives the first, and one that saw it go the second. */
const NO_SECRET: readonly unknown[] = ['ExternalCertificateGetFailed', 'ExternalCertificateSecretDeleted'];

export function readEntries(status: unknown): readonly Entry[] {
  return routeStatus.safeParse(status).data?.ingress ?? [];
}

export function lacksSecret({ reason }: Pick<Condition, 'reason'>): boolean {
  return NO_SECRET.includes(reason);
}

function admitted(refusal: Refusal | undefined): Condition {
  if (!refusal) return { type: 'Admitted', status: 'True' };
  return { type: 'Admitted', status: 'False', reason: refusal.reason, message: refusal.message.slice(0, MAX_MESSAGE) };
}

function sameIn<T>(fields: readonly (keyof T)[], a: T, b: T): boolean {
  return fields.every((field) => (a[field] ?? '') === (b[field] ?? ''));
}

function saysTheSame(old: Condition, wanted: Condition, { object }: Verdict): boolean {
  if (sameIn(['status', 'reason', 'message'], old, wanted)) return true;
  if (old.reason === wanted.reason || !lacksSecret(old) || !lacksSecret(wanted)) return false;
  const words = old.message?.split(/[^-.a-z0-9]+/) ?? [];
  return !('malformed' in object) && secretsOf(object).every((name) => words.includes(name));
}

/** The entries that the Route should have, or undefined if it has them. With no verdict, ours goes. */
export function planEntries(
  entries: readonly Entry[],
  verdict: Verdict | undefined,
  { name, canonicalHostname }: Identity,
  now: Date,
): Entry[] | undefined {
  const [own, ...repeats] = entries.filter(({ routerName }) => routerName === name);
  const outcome = verdict?.routes[0];
  if (!outcome) return own && entries.filter(({ routerName }) => routerName !== name);

  const conditions = own?.conditions ?? [];
  const [old, ...echoes] = conditions.filter(({ type }) => type === 'Admitted');
  const wanted = admitted(outcome.refusal);
  const fields: Entry = {
    routerName: name,
    host: outcome.host,
    wildcardPolicy: outcome.wildcard ? 'Subdomain' : 'None',
    routerCanonicalHostname: canonicalHostname || undefined,
  };
  const settled = old !== undefined && saysTheSame(old, wanted, verdict);
  const sameFields = own && sameIn(['host', 'wildcardPolicy', 'routerCanonicalHostname'], own, fields);
  if (settled && sameFields && repeats.length + echoes.length === 0) return undefined;

  const since = old?.status === wanted.status ? old?.lastTransitionTime : undefined;
  const next = settled ? old : { ...wanted, lastTransitionTime: since ?? timestamp(now) };
  const written = {
    ...own,
    ...fields,
    conditions: [next, ...conditions.filter(({ type }) => type !== 'Admitted')],
  };
  if (!own) return [...entries, written];
  return entries.filter((each) => !repeats.includes(each)).map((each) => (each === own ? written : each));
}
