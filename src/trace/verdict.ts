/** What all the paths come to. */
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
      ? `${name} redirects to ${outcome.location}`
      : `${name} serves it from ${count === 1 ? 'one endpoint' : `${count} endpoints`}`;
  return reply ? `${served}, and ${reply}` : served;
}

export function verdictOn({ paths, remarks }: Findings): Verdict {
  const placed = [
    ...paths.flatMap(({ node, remarks: own }) => own.map((remark) => ({ remark, nodes: [node] }))),
    ...remarks.map((remark) => ({ remark, nodes: [] })),
  ];
  const distinct = (wanted: boolean): Finding[] => {
    const byMessage = new Map<string, Finding>();
    for (const { remark, nodes } of placed.filter((each) => isFault(each.remark) === wanted)) {
      const { code, step, message, mend } = remark;
      const earlier = byMessage.get(message);
      const mends = [earlier?.mend, mend].filter(
        (each) => each !== undefined && !(each === mend && earlier?.nodes.includes(nodes[0] ?? '')),
      );
      byMessage.set(message, {
        code,
        step,
        message,
        mend: mends.join('---\n') || undefined,
        nodes: [...new Set([...(earlier?.nodes ?? []), ...nodes])],
      });
    }
    return [...byMessage.values()];
  };
  const [faults, warnings] = [distinct(true), distinct(false)];
  const summary = faults[0]?.message ?? (paths[0] ? describeSuccess(paths[0]) : '');
  return { ok: faults.length === 0, summary, faults, warnings };
}
