/** The nodes' kernels, seen with `ip` from a pod on each. */
import { expect, onTestFinished } from 'vitest';
import { VERSION } from '../../scripts/checkout.js';
import { Process } from '../lab/process.ts';
import { apply, ENV, list, REGISTRY, sh } from './site.ts';

const NAMESPACE = 'fairlead-e2e';

export class Node {
  readonly name: string;
  readonly address: string;
  readonly #exec: string;

  constructor({ metadata, spec, status }) {
    this.name = spec.nodeName;
    this.address = status.hostIP;
    this.#exec = `kubectl -n ${NAMESPACE} exec ${metadata.name} --`;
  }

  async ip(args: string) {
    return JSON.parse((await sh(`${this.#exec} ip -j ${args}`)) || '[]');
  }

  /** The interface and the gateway of its default route. */
  async primary() {
    const [{ dev, gateway }] = await this.ip('route show default');
    return { dev, gateway };
  }

  /** Gives a function that lists every change to Fairlead's routes, rules and addresses since this call. */
  async watch() {
    // The pod's shell leaves a mark once the monitor has its socket, and the monitor ends with the shell's input.
    const script =
      'ip -o monitor route rule address & until ls -l /proc/$!/fd | grep -q socket; do :; done; echo on; cat; kill $!';
    const [kubectl, ...args] = this.#exec.split(' ');
    const monitor = new Process([kubectl, ...args.slice(0, -1), '-i', '--', 'sh', '-c', script], { env: ENV });
    onTestFinished(() => void monitor.child.stdin!.end());
    await monitor.printed(/^on$/m);
    return () => {
      expect(monitor.child.exitCode, monitor.stderr).toBeNull();
      return monitor.stdout.split('\n').filter((line) => /proto 21[67]|^Deleted \d+: \S+ +inet /.test(line));
    };
  }
}

async function startWitnesses() {
  const labels = { app: 'witness' };
  const container = { name: 'witness', image: `${REGISTRY}/fairlead:${VERSION}`, command: ['sleep', 'infinity'] };
  const spec = { hostNetwork: true, terminationGracePeriodSeconds: 0, containers: [container] };
  await apply(
    {
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name: NAMESPACE, labels: { 'pod-security.kubernetes.io/enforce': 'privileged' } },
    },
    {
      apiVersion: 'apps/v1',
      kind: 'DaemonSet',
      metadata: { name: 'witness', namespace: NAMESPACE },
      spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
    },
  );
  await sh(`kubectl -n ${NAMESPACE} rollout status daemonset/witness --timeout 3m`);
  const found: Node[] = (await list(`pods -n ${NAMESPACE}`)).map((pod) => new Node(pod));
  expect(found.length, 'the suite needs three nodes that take pods').toBeGreaterThanOrEqual(3);
  return found.sort((a, b) => a.name.localeCompare(b.name));
}

let started: Promise<Node[]> | undefined;

export const nodes = () => (started ??= startWitnesses());

export const onEachNode = async <T>(ask: (node: Node) => Promise<T>) => Promise.all((await nodes()).map(ask));

/** Gives a function that lists what has happened to Fairlead's entries, on any node, since this call. */
export async function watchKernels() {
  const watches = await onEachNode((node) => node.watch());
  return () => watches.flatMap((changes) => changes());
}
