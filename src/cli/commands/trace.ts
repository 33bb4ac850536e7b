import { InvalidArgumentError, type Command } from 'commander';
import { familyOfText } from '../../api/gateway.ts';
import { NoCluster } from '../../kube/access.ts';
import { formatDiagnostic, InvalidInput } from '../../manifests/diagnostic.ts';
import type { Manifests } from '../../manifests/parse.ts';
import { describeEntry, describeObstacle } from '../../node/describe.ts';
import type { HostOptions } from '../../node/host.ts';
import { propose } from '../../node/target.ts';
import { fingerprintOf } from '../../router/inspect/fingerprint.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { traceCluster } from '../../trace/cluster.ts';
import { traceHost, type ThisHost } from '../../trace/host.ts';
import type { Findings, Query } from '../../trace/model.ts';
import { withSent } from '../../trace/send.ts';
import { addressIn, formatUrl, parseTarget } from '../../trace/target.ts';
import { verdictOn } from '../../trace/verdict.ts';
import { ipAddress, notEmpty } from '../arguments.ts';
import { addClusterFlags, connectTo, type ClusterFlags } from '../cluster-options.ts';
import { EXIT } from '../exit.ts';
import {
  addExamples,
  addHostFlags,
  addInputFlags,
  outputOption,
  targetOptions,
  type InputFlags,
  type OutputFlags,
} from '../options.ts';
import { CLUSTER_FLAGS, refuseFlags } from '../misplaced-flags.ts';
import { openHost, readInput } from '../proposal.ts';
import { routerObjects } from '../router-objects.ts';
import { paintFor, printJson, printLines } from '../terminal.ts';
import { treeLines, verdictLines } from '../trace-text.ts';

interface Flags extends Partial<InputFlags>, HostOptions, ClusterFlags, OutputFlags {
  readonly from?: string;
  readonly to?: string;
  readonly node?: string;
  readonly send?: boolean;
}

const MAX_DIFFERENCES = 100;
const DIFFERS = {
  add: 'is declared, but not there',
  replace: 'is declared, but differs',
  delete: 'is there, but no longer declared',
};

function target(text: string): Query['target'] {
  try {
    return parseTarget(text);
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

async function declaredIn(flags: Flags & InputFlags): Promise<ThisHost['declared']> {
  const manifests = await readInput(flags);
  // A slip in the files may be the very cause, so it must not prevent the trace.
  return compare(manifests, flags).catch((error: unknown) => {
    if (!(error instanceof InvalidInput) || manifests.resources.length === 0) throw error;
    const differences = error.diagnostics.map((each) => `the files cannot be used: ${formatDiagnostic(each)}`);
    return { node: flags.nodeName, differences, routerInput: undefined };
  });
}

async function compare(manifests: Manifests, flags: Flags & InputFlags): Promise<ThisHost['declared']> {
  const host = await openHost(manifests, flags, 'look');
  const options = { ...targetOptions({ ...flags, prune: true }), follows: true };
  const { plan, target: wanted } = await propose(host, manifests, options).finally(() => host.close());
  const changes = plan.changes.slice(0, MAX_DIFFERENCES).map((change) => {
    return `${describeEntry(change)}${change.origin === undefined ? '' : ` (${change.origin})`} ${DIFFERS[change.action]}`;
  });
  const differences = [...plan.conflicts.slice(0, MAX_DIFFERENCES).map(describeObstacle), ...changes];
  return { node: wanted.memory.node?.name, differences, routerInput: fingerprintOf(routerObjects(manifests)) };
}

async function investigate(query: Query, flags: Flags, now: number): Promise<Findings> {
  const { filename, node } = flags;
  if (filename) return traceHost({ ...flags, declared: await declaredIn({ ...flags, filename }) }, query, now);
  const client = await connectTo(flags).catch((error: unknown) => {
    if (!(error instanceof NoCluster) || node !== undefined) throw error;
  });
  return client ? traceCluster(client, query, node, now).finally(() => client.close()) : traceHost(flags, query, now);
}

function queryOf(asked: Query['target'], flags: Flags, command: Command): Query {
  const { from, filename, send } = flags;
  if (filename) refuseFlags(command, CLUSTER_FLAGS, 'is for a cluster, and -f traces this host');
  if (send && 'address' in asked) command.error('error: --send needs a URL');
  const to = flags.to ?? ('host' in asked ? addressIn(asked.host) : undefined);
  const given = [from, to, 'address' in asked ? asked.address : undefined].filter((each) => each !== undefined);
  if (given.length === 3)
    command.error('error: a packet has two ends, so an address takes --from or --to, and not both');
  if (new Set(given.map((address) => familyOfText(address))).size > 1)
    command.error(`error: ${given.join(' and ')} must both be IPv4 or both be IPv6`);
  return { target: asked, from, to };
}

async function trace(asked: Query['target'], flags: Flags, command: Command): Promise<void> {
  const query = queryOf(asked, flags, command);
  const now = Date.now();
  const found = await investigate(query, flags, now);
  const paths =
    flags.send && 'host' in asked ? await Promise.all(found.paths.map((path) => withSent(path, asked))) : found.paths;
  const verdict = verdictOn({ ...found, paths });
  if (!verdict.ok) process.exitCode = EXIT.failed;

  const { from, to } = query;
  const subject = 'host' in asked ? { url: formatUrl(asked) } : asked;
  if (flags.output === 'json') return printJson({ ...subject, from, to, verdict, paths });
  const paint = paintFor(process.stdout);
  printLines(process.stdout, [
    paint('bold', 'url' in subject ? subject.url : subject.address) + (from === undefined ? '' : ` from ${from}`),
    '',
    ...treeLines(paths, paint, now),
    ...verdictLines(verdict, new Set(paths.map(({ node }) => node)).size, paint),
  ]);
}

export function define(command: Command): void {
  command
    .description(
      "Explains one request's path, there and back, from what is in force in the kernel and in HAProxy. With -f it " +
        "traces this host; otherwise KUBECONFIG's cluster, or this host if there is none. It exits with 1 if the " +
        'request would fail, or its reply would leave by another interface.',
    )
    .argument('<url>', "a URL, or an IP address for the kernel's part alone", target)
    .option('--from <client>', "the client's address", ipAddress)
    .option('--to <address>', "the node's address that the client connects to; no name is looked up", ipAddress)
    .option('--node <name>', "only this one of the cluster's nodes", notEmpty)
    .option('--send', 'also send the request, as a GET from this machine')
    .addOption(outputOption());
  addInputFlags(command, 'optional');
  addHostFlags(command);
  addClusterFlags(command);
  addExamples(command, [
    'fairlead trace https://shop.example.com/cart --from 203.0.113.7',
    'sudo fairlead trace shop.example.com --from 203.0.113.7 --to 198.51.100.10 -f /etc/fairlead',
    'fairlead trace 10.20.0.5 --node edge-1',
  ]);
  command.action(trace);
}
