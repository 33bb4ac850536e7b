/** What all the paths come to. */
import { groupBy } from '../node/plan/group-by.ts';
import { nameOf } from './judge-request.ts';
import { isFault, type Findings, type Path, type Remark } from './model.ts';

/** A remark once, with the nodes that it holds for. */
export interface Finding extends Omit<Remark, 'level'> {
  readonly nodes: readonly string[];
}

export interface Verdict {
  readonly ok: boolean;
  readonly summary: string;
  readonly faults: readonly Finding[];
  readonly warnings: readonly Finding[];
}

function describeSuccess({ request, back, ways: [way], listener }: Path): string {
  const reply =
    back?.dev === undefined || back.local || back.dev !== listener?.dev
      ? ''
      : `the reply leaves by ${back.dev}, the way that it came`;
  if (!request && back?.anyClient && !reply)
    return `${listener?.address ?? ''} is the node's own, on ${listener?.dev ?? ''}`;
  if (!request) {
    const { to, dev, gateway, local } = way ?? back ?? {};
    const via = gateway === undefined ? '' : ` through ${gateway}`;
    return (
      reply || (local ? `${to ?? ''} is the node's own address` : `packets to ${to ?? ''} leave by ${dev ?? ''}${via}`)
    );
  }
  const { outcome, route, endpoints } = request;
  const name = route ? nameOf(route) : 'the router';
  const count = endpoints.filter(({ share }) => share > 0).length;
  const served =
    outcome.is === 'redirect'
      ? `${name} redirects to ${outcome.location} (trace that for the rest)`
      : `${name} serves it from ${count === 1 ? 'one endpoint' : `${count} endpoints`}`;
  return reply ? `${served}, and ${reply}` : served;
}

/** Each manifest once, as one stream of documents. */
export function joinMends(remarks: readonly Pick<Remark, 'mend'>[]): string | undefined {
  return [...new Set(remarks.flatMap(({ mend }) => mend ?? []))].join('---\n') || undefined;
}

function distinct(placed: readonly Finding[]): Finding[] {
  return [...groupBy(placed, ({ message }) => message).values()].flatMap((alike) =>
    alike.slice(0, 1).map(({ code, step, message }) => {
      return { code, step, message, mend: joinMends(alike), nodes: [...new Set(alike.flatMap(({ nodes }) => nodes))] };
    }),
  );
}

export function verdictOn({ paths, remarks }: Findings): Verdict {
  const placed = [
    ...paths.flatMap(({ node, remarks: own }) => own.map((remark) => ({ ...remark, nodes: [node] }))),
    ...remarks.map((remark) => ({ ...remark, nodes: [] })),
  ];
  const [faults, warnings] = [distinct(placed.filter(isFault)), distinct(placed.filter((each) => !isFault(each)))];
  const summary = faults[0]?.message ?? (paths[0] ? describeSuccess(paths[0]) : '');
  return { ok: faults.length === 0, summary, faults, warnings };
}
