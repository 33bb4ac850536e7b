/** A trace in a cluster: it asks the routers, picks those that the request would reach, and asks their nodes' agents. */
import { kernelFinding } from '../api/findings/kernel.ts';
import { requestFinding, type RequestFinding } from '../api/findings/router.ts';
import type { Client } from '../kube/client.ts';
import { messageOf } from '../telemetry/errors.ts';
import {
  fault,
  warning,
  type AskKernel,
  type Findings,
  type Path,
  type Query,
  type Remark,
  type Request,
} from './model.ts';
import { askPod, findPods, type Pod } from './pods.ts';
import { byName } from './words.ts';
import { findAddress, listensOn, walkAddress, walkRequest, type Stop } from './walk.ts';

type Kernel = NonNullable<Stop['kernel']>;

/** Gives what could be had, and notes why the rest could not. */
async function gather<T>(asked: readonly Promise<T>[], silent: Remark[]): Promise<T[]> {
  return (await Promise.allSettled(asked)).flatMap((result) => {
    if (result.status === 'fulfilled') return [result.value];
    silent.push(warning('shard', 'not-asked', messageOf(result.reason)));
    return [];
  });
}

async function kernelOf(client: Client, agent: Pod): Promise<Kernel> {
  const ask: AskKernel = (question) => askPod(client, agent, 'kernel', question, kernelFinding);
  return { overview: await ask({ packets: [] }), ask };
}

function nobody(daemon: string, node: string | undefined, silent: readonly Remark[]): Findings {
  // Not knowing is no verdict on the request, but it must not read as success.
  if (silent[0]) throw new Error(silent[0].message);
  const message = `no ${daemon} pod runs ${node === undefined ? 'in this cluster' : `on the node ${node}`}`;
  return { paths: [], remarks: [fault('shard', daemon === 'router' ? 'no-router' : 'not-asked', message)] };
}

async function traceAddress(
  client: Client,
  address: string,
  query: Query,
  node: string | undefined,
): Promise<Findings> {
  const silent: Remark[] = [];
  const agents = await findPods(client, 'agent', node);
  const kernels = await gather(
    agents.map((agent) => kernelOf(client, agent)),
    silent,
  );
  if (kernels.length === 0) return nobody('agent', node, silent);
  const given = [address, query.from, query.to].filter((each) => each !== undefined);
  const owners = kernels.filter(({ overview }) => given.some((each) => findAddress(overview, each)));
  const walks = narrow(kernels, (each) => owners.includes(each)).map(({ overview, ask }) =>
    walkAddress(overview, ask, address, query),
  );
  return { paths: byNode(await gather(walks, silent)), remarks: silent };
}

/** Those that pass, or all if none does. */
function narrow<T>(items: readonly T[], passes: (item: T) => boolean): readonly T[] {
  return items.some(passes) ? items.filter(passes) : items;
}

function byNode(paths: readonly Path[]): Path[] {
  return paths.toSorted((a, b) => byName(a.node, b.node));
}

/** A route that is outside one shard is in none only if no other has it. */
function withOtherShards(path: Path, findings: readonly RequestFinding[]): Path {
  const misses = path.request?.nearMisses.filter(({ cause, wouldWin }) => cause === 'other-shard' && wouldWin) ?? [];
  const serving = findings.filter(({ route }) =>
    misses.some(({ namespace, name }) => route?.namespace === namespace && route.name === name),
  );
  const shards = [...new Set(serving.map(({ router }) => router.name))].join(', ');
  const remarks = path.remarks.map((remark): Remark => {
    if (remark.code !== 'no-shard') return remark;
    return shards
      ? { ...remark, code: 'other-shard', message: `${remark.message}; the shard ${shards} has it` }
      : { ...remark, message: `${remark.message}; no other shard has it` };
  });
  return { ...path, remarks };
}

async function traceRequest(
  client: Client,
  request: Request,
  query: Query,
  node: string | undefined,
  now: number,
): Promise<Findings> {
  const silent: Remark[] = [];
  const { port, ...question } = request;
  const { to } = query;
  const [routers, [agents = []]] = await Promise.all([
    findPods(client, 'router'),
    gather([findPods(client, 'agent', node)], silent),
  ]);
  const ask = async (pod: Pod): Promise<{ pod: Pod; finding: RequestFinding }> => ({
    pod,
    finding: await askPod(client, pod, 'request', { ...question, client: query.from }, requestFinding),
  });
  const answers = await gather(routers.map(ask), silent);
  const here = answers.filter(({ pod }) => node === undefined || pod.spec.nodeName === node);
  if (here.length === 0) return nobody('router', node, silent);

  // A router with a network of its own does not use the node's rules.
  const nodes = new Set(here.filter(({ pod }) => pod.spec.hostNetwork).map(({ pod }) => pod.spec.nodeName));
  const kernels = await gather(
    agents.filter(({ spec }) => nodes.has(spec.nodeName)).map((agent) => kernelOf(client, agent)),
    silent,
  );
  const stops = here.map(({ pod: { metadata, spec, status }, finding }): Stop => ({
    node: spec.nodeName ?? '',
    pod: metadata.name,
    finding,
    kernel: spec.hostNetwork ? kernels.find(({ overview }) => overview.node === spec.nodeName) : undefined,
    address: finding.router.addresses.find((each) => each !== '0.0.0.0' && each !== '::') ?? status?.podIP,
  }));

  const has = ({ kernel, address }: Stop, wanted: string): boolean =>
    kernel ? findAddress(kernel.overview, wanted) !== undefined : address === wanted;
  const reached = stops.filter((stop) => to === undefined || (has(stop, to) && listensOn(stop.finding.router, to)));
  if (reached.length === 0) {
    const message = `no router listens on ${to ?? ''}. If that is a load balancer's address, name a node's`;
    return { paths: [], remarks: [fault('listener', 'no-listener', message), ...silent] };
  }
  const onPort = ({ finding }: Stop): boolean => finding.router.ports[request.scheme] === port;
  const matches = ({ finding }: Stop): boolean => finding.route !== undefined;
  const refuses = ({ finding }: Stop): boolean =>
    finding.nearMisses.some(({ cause, wouldWin }) => wouldWin && cause !== 'other-shard');
  // An address and a port name one router. With no address, a load balancer may lead to any port.
  const chosen = (to === undefined ? [matches, refuses, onPort] : [onPort, matches, refuses]).reduce<readonly Stop[]>(
    narrow,
    reached,
  );
  const findings = answers.map(({ finding }) => finding);
  const paths = chosen.map(async (stop): Promise<Path> => {
    const path = withOtherShards(await walkRequest(stop, request, query, now), findings);
    const open = stop.finding.router.ports[request.scheme];
    const message = `the shard ${stop.finding.router.name} listens on port ${open ?? 'none'}, and not on ${port}`;
    const remark = (to === undefined ? warning : fault)('listener', 'no-listener', message);
    return onPort(stop) ? path : { ...path, remarks: [remark, ...path.remarks] };
  });
  return { paths: byNode(await Promise.all(paths)), remarks: silent };
}

export function traceCluster(client: Client, query: Query, node: string | undefined, now: number): Promise<Findings> {
  const { target } = query;
  return 'address' in target
    ? traceAddress(client, target.address, query, node)
    : traceRequest(client, target, query, node, now);
}
