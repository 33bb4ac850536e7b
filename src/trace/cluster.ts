/** A trace in a cluster: it asks the routers, picks those that the request would reach, and asks their nodes' agents. */
import { kernelFinding } from '../api/findings/kernel.ts';
import { requestFinding } from '../api/findings/router.ts';
import type { Client } from '../kube/client.ts';
import { messageOf } from '../telemetry/errors.ts';
import { amongShards, chooseRouters, narrow, noneListens, type RouterPod } from './choose.ts';
import { judgePort } from './judge-request.ts';
import {
  fault,
  lesser,
  warning,
  type AskKernel,
  type Findings,
  type Path,
  type Query,
  type Remark,
  type Request,
} from './model.ts';
import { askPod, findPods, type Pod } from './pods.ts';
import { findAddress, walkAddress, walkRequest, type Stop } from './walk.ts';
import { byName } from './words.ts';

const NO_AGENT = 'no agent answers for the node';
const OWN_NETWORK = "the router is not on the node's network";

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

function byNode(paths: readonly Path[]): Path[] {
  return paths.toSorted((a, b) => byName(a.node, b.node));
}

async function traceRequest(
  client: Client,
  request: Request,
  query: Query,
  node: string | undefined,
  now: number,
): Promise<Findings> {
  const [unheard, silent]: [Remark[], Remark[]] = [[], []];
  const { scheme, host, path } = request;
  const [routers, [agents = []]] = await Promise.all([
    findPods(client, 'router'),
    gather([findPods(client, 'agent', node)], silent),
  ]);
  const isHere = (name: string | undefined): boolean => node === undefined || name === node;
  const local = routers.filter(({ spec }) => isHere(spec.nodeName));
  if (local.length === 0) return nobody('router', node, []);

  // A router with a network of its own does not use the node's rules.
  const nodes = new Set(local.filter(({ spec }) => spec.hostNetwork).map(({ spec }) => spec.nodeName));
  const kernels = gather(
    agents.filter(({ spec }) => nodes.has(spec.nodeName)).map((agent) => kernelOf(client, agent)),
    silent,
  );
  const ask = async (pod: Pod): Promise<RouterPod> => {
    const {
      metadata,
      spec: { nodeName = '', hostNetwork = false },
      status,
    } = pod;
    const finding = await askPod(client, pod, 'request', { scheme, host, path, client: query.from }, requestFinding);
    const kernel = hostNetwork ? (await kernels).find(({ overview }) => overview.node === nodeName) : undefined;
    const address = finding.router.addresses.find((each) => each !== '0.0.0.0' && each !== '::') ?? status?.podIP;
    return { node: nodeName, pod: metadata.name, finding, kernel, address, hostNetwork, hostIp: status?.hostIP };
  };
  const all = await gather(routers.map(ask), unheard);
  const here = all.filter((pod) => isHere(pod.node));
  if (here.length === 0) return nobody('router', node, unheard);

  const chosen = chooseRouters(here, request, query.to);
  const paths = chosen.map(async (pod): Promise<Path> => {
    const walked = await walkRequest(pod, request, query, now);
    const remarks = [
      ...(pod.hostNetwork ? judgePort(pod.finding, request) : []).map((each) =>
        query.to === undefined ? lesser(each) : each,
      ),
      ...walked.remarks.map((remark) => amongShards(remark, pod, all, unheard.length === 0)),
      ...(pod.kernel
        ? []
        : [
            warning(
              'back',
              'not-asked',
              `the kernel's ways are not checked, since ${pod.hostNetwork ? NO_AGENT : OWN_NETWORK}`,
            ),
          ]),
    ];
    return { ...walked, remarks };
  });
  const none = chosen.length === 0 ? [noneListens(query.to ?? '', unheard.length === 0)] : [];
  return { paths: byNode(await Promise.all(paths)), remarks: [...none, ...unheard, ...silent] };
}

export function traceCluster(client: Client, query: Query, node: string | undefined, now: number): Promise<Findings> {
  const { target } = query;
  return 'address' in target
    ? traceAddress(client, target.address, query, node)
    : traceRequest(client, target, query, node, now);
}
