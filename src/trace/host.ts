/** A trace on this host: its own kernel, and the router of the `fairlead run` that has the state folder. */
import { requestFinding } from '../api/findings/router.ts';
import { inspectKernel } from '../node/inspect/kernel.ts';
import { askDaemon } from '../node/keeper/control.ts';
import { ownerFolder } from '../node/state/record.ts';
import { judgePort } from './judge-request.ts';
import { fault, type AskKernel, type Findings, type Query } from './model.ts';
import { walkAddress, walkRequest } from './walk.ts';

export interface ThisHost {
  readonly stateDir: string;
  readonly ownerId: number;
  /** What the files say, if any were given. */
  readonly declared?: {
    readonly node: string | undefined;
    readonly differences: readonly string[];
    readonly routerInput: string | undefined;
  };
}

export async function traceHost(
  { stateDir, ownerId, declared }: ThisHost,
  query: Query,
  now: number,
): Promise<Findings> {
  const { target, from } = query;
  const ask: AskKernel = async (question) => {
    const finding = await inspectKernel(stateDir, question);
    return { ...finding, node: declared?.node ?? finding.node, differences: [...(declared?.differences ?? [])] };
  };
  const overview = await ask({ packets: [] });
  if ('address' in target) return { paths: [await walkAddress(overview, ask, target.address, query)], remarks: [] };

  const { scheme, host, path: place } = target;
  const answer = await askDaemon(ownerFolder(stateDir, ownerId), 'request', {
    scheme,
    host,
    path: place,
    client: from,
  });
  if (!answer) {
    const why =
      answer === null ? 'the daemon has no Route or Ingress' : `no fairlead run has the state folder ${stateDir}`;
    return { paths: [], remarks: [fault('shard', 'no-router', `no router runs on ${overview.node}: ${why}`)] };
  }
  const finding = requestFinding.parse(answer);
  const path = await walkRequest({ node: overview.node, finding, kernel: { overview, ask } }, target, query, now);
  const isStale = declared?.routerInput !== undefined && declared.routerInput !== finding.router.input;
  const differences = [
    ...path.differences,
    ...(isStale ? ['the running router follows other routes or Services than these files have'] : []),
  ];
  return {
    paths: [{ ...path, differences, remarks: [...judgePort(finding, target), ...path.remarks] }],
    remarks: [],
  };
}
