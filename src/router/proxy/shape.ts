/** What a running HAProxy cannot change about a backend. Routes of one shape share a pool. */
import type { ServedRoute } from '../model.ts';
import { BALANCES, type Balance, type RouterSettings } from '../settings.ts';
import { headerActionRules } from './config/headers.ts';
import { digest } from './names.ts';

export interface Shape {
  /** Unique, and fit for a backend's name. */
  readonly name: string;
  readonly mode: 'http' | 'tcp';
  readonly balance: Balance;
  /** Lines of configuration. Only the shapes with none have a pool before a route needs it. */
  readonly lines: readonly string[];
}

const STANDARD: Readonly<Record<Shape['mode'], ReadonlyMap<Balance, Shape>>> = {
  http: new Map(BALANCES.map((balance) => [balance, { name: balance, mode: 'http', balance, lines: [] }])),
  tcp: new Map(BALANCES.map((balance) => [balance, { name: `tcp_${balance}`, mode: 'tcp', balance, lines: [] }])),
};

export const STANDARD_SHAPES: readonly Shape[] = [...STANDARD.http.values(), ...STANDARD.tcp.values()];

function linesOf({ termination, traffic }: ServedRoute, { http }: RouterSettings): string[] {
  if (termination === 'passthrough') {
    // `set-timeout` is for HTTP alone.
    return traffic.tunnelTimeoutMs === undefined ? [] : [`timeout tunnel ${traffic.tunnelTimeoutMs}ms`];
  }
  return [
    ...(traffic.adjustCase && http.caseAdjustments.length > 0 ? ['option h1-case-adjust-bogus-server'] : []),
    // A header's name cannot come from a variable.
    ...headerActionRules('http-request', traffic.requestHeaders),
    ...headerActionRules('http-response', traffic.responseHeaders),
  ];
}

export function shapeOf(route: ServedRoute, settings: RouterSettings): Shape {
  const { balance } = route.traffic;
  const mode = route.termination === 'passthrough' ? 'tcp' : 'http';
  const lines = linesOf(route, settings);
  const standard = lines.length === 0 ? STANDARD[mode].get(balance) : undefined;
  return standard ?? { name: `${mode}_${balance}_${digest(lines.join('\n'))}`, mode, balance, lines };
}
