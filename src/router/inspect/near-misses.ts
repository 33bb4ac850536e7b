/** The routes that a request did not get, though someone may have expected it to, and why. */
import type { RequestFinding, RequestQuestion } from '../../api/findings/router.ts';
import { nearest } from '../../api/near-miss.ts';
import type { ServedRoute } from '../model.ts';
import type { Placed } from '../proxy/layout.ts';
import { keysOf, rankOf } from '../proxy/matching.ts';
import type { AdmissionPolicy } from '../settings.ts';
import type { RouteTable } from '../table.ts';
import { candidatesIn, placeOf, type Candidate } from './candidates.ts';
import { targetOf } from './decision.ts';

type NearMiss = RequestFinding['nearMisses'][number];
type Spot = Pick<ServedRoute, 'host' | 'path' | 'match'>;
type Winner = Pick<Placed, 'key' | 'route'>;

const MAX_NEAR_MISSES = 10;
/** The most telling first. */
const CAUSES: readonly NearMiss['cause'][] = [
  'claimed',
  'refused',
  'other-shard',
  'other-scheme',
  'less-specific',
  'other-path',
];

function breadthOf({ host }: Spot): number {
  return host === '' ? 2 : Number(host.startsWith('*'));
}

function sharedStart(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Whether they differ in one short stretch, or by `www.`. It spares most hosts the slower `nearest`. */
function resembles(a: string, b: string): boolean {
  const start = sharedStart(a, b);
  let end = 0;
  while (end < Math.min(a.length, b.length) - start && a.at(-1 - end) === b.at(-1 - end)) end++;
  return Math.max(a.length, b.length) - start - end <= 2 || a === `www.${b}` || b === `www.${a}`;
}

function whyLessSpecific(loser: Spot, winner: Spot): string {
  if (breadthOf(loser) > breadthOf(winner))
    return loser.host ? 'is a wildcard, and the host has a route of its own' : 'has no host, and so comes last';
  if (loser.match === 'fallback') return 'is a default backend, and so comes last';
  return loser.path.length < winner.path.length ? 'has a shorter path' : 'is a prefix, and an exact path comes first';
}

function lossOf(
  candidate: Candidate,
  question: RequestQuestion,
  winner: Spot | undefined,
  table: RouteTable,
): Pick<NearMiss, 'cause' | 'wouldWin' | 'message'> | undefined {
  const { object, key, refusal, host, path, match, takes } = candidate;
  const target = targetOf(question);
  const fits = keysOf({ host: '', path, match }).some((each) => `${target.path}?`.startsWith(each));
  if (host === '' && !fits) return undefined;
  const leads = !winner || (breadthOf(winner) - breadthOf(candidate) || rankOf(candidate) - rankOf(winner)) >= 0;
  const wouldWin = fits && leads && takes[question.scheme];

  if (key === undefined) return { cause: 'other-shard', wouldWin, message: table.whyOutside(object) };
  if (refusal) {
    const cause = refusal.reason === 'HostAlreadyClaimed' ? 'claimed' : 'refused';
    return { cause, wouldWin, message: `is refused: ${refusal.message}` };
  }
  if (!fits) {
    const message = match === 'exact' ? `takes only the exact path ${path}` : `takes only paths under ${path}`;
    return { cause: 'other-path', wouldWin, message };
  }
  if (winner && !leads) return { cause: 'less-specific', wouldWin, message: whyLessSpecific(candidate, winner) };
  if (!takes[question.scheme]) {
    const message = takes.http ? 'has no TLS' : 'takes only HTTPS: its insecureEdgeTerminationPolicy is None';
    return { cause: 'other-scheme', wouldWin: true, message };
  }
  if (host !== '') return undefined;
  return { cause: 'claimed', wouldWin, message: `has no host, and another namespace owns ${target.host}` };
}

function speltAlike(host: string, table: RouteTable, policy: AdmissionPolicy): NearMiss[] {
  const alike = candidatesIn(table, policy, (other) => other !== '' && resembles(host, other));
  const meant = nearest(host, new Set(alike.map((each) => each.host)));
  const found = alike.find((each) => each.host === meant);
  if (!found) return [];
  return [
    { ...placeOf(found), cause: 'other-host', wouldWin: false, message: 'has a host that is spelt almost alike' },
  ];
}

/** `winner` is the route that has the request as declared. */
export function nearMissesOf(
  question: RequestQuestion,
  winner: Winner | undefined,
  table: RouteTable,
  policy: AdmissionPolicy,
): NearMiss[] {
  const { host, wildcard, path } = targetOf(question);
  const candidates = candidatesIn(table, policy, (other) => [host, wildcard, ''].includes(other.toLowerCase()));
  const misses = candidates.flatMap((candidate) => {
    const loss = winner && candidate.key === winner.key ? undefined : lossOf(candidate, question, winner?.route, table);
    return loss ? { candidate, loss, closeness: sharedStart(candidate.path, path) } : [];
  });
  misses.sort(
    (a, b) =>
      Number(b.loss.wouldWin) - Number(a.loss.wouldWin) ||
      CAUSES.indexOf(a.loss.cause) - CAUSES.indexOf(b.loss.cause) ||
      breadthOf(a.candidate) - breadthOf(b.candidate) ||
      b.closeness - a.closeness,
  );
  return [
    ...misses.slice(0, MAX_NEAR_MISSES).map(({ candidate, loss }) => ({ ...placeOf(candidate), ...loss })),
    ...(candidates.every((each) => each.host === '') ? speltAlike(host, table, policy) : []),
  ].slice(0, MAX_NEAR_MISSES);
}
