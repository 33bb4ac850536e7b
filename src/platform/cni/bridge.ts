/** Simple bridge: a bridge for each node's pods, a route to each other node's, and masquerading on the way out. */
import { copyFile, mkdir, readFile, rename, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { familyOf, formatPrefix, parseIp, parsePrefix, type Prefix } from '../../api/ip.ts';
import { unlessGone } from '../../kube/api-error.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { clusterKind, metadata } from '../../kube/kind.ts';
import { listAll } from '../../kube/list-watch.ts';
import { untilAborted } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { unlessAbsent } from '../documents.ts';
import { checksum } from '../json.ts';
import { loop } from '../loop.ts';
import { applyBridgeRoutes, type Peer } from './bridge-routes.ts';
import { CONFIG_DIR } from './clean.ts';
import { changeFirewall, readFirewalls } from './firewall.ts';
import { activeOf, holds, isPartOf, MIGRATIONS, NODE_MIGRATIONS } from './kinds.ts';

export interface BridgeOptions {
  readonly log: Logger;
  readonly node: string;
  /** Where the host's folders are. */
  readonly root: string;
  readonly mtu?: number;
  /** Called once pods on this node can have a network. */
  readonly onReady: () => Promise<void>;
}

const node = z.object({
  metadata,
  spec: z.object({ podCIDRs: z.array(z.string()).default([]) }),
  status: z.object({ addresses: z.array(z.object({ type: z.string(), address: z.string() })).default([]) }).optional(),
});

type Node = z.infer<typeof node>;

const NODES = clusterKind('v1', 'Node', node);
const CHAIN = 'CNI-SIMPLE-BRIDGE';
const [PLUGINS, PLUGIN_DIR] = [['bridge', 'host-local', 'portmap', 'loopback'], '/usr/lib/cni'];
const [WAIT_MS, REPAIR_MS] = [1000, 30_000];

function prefixesOf({ spec }: Node): Prefix[] {
  return spec.podCIDRs.flatMap((text) => parsePrefix(text) ?? []);
}

function peersOf(other: Node): Peer[] {
  const addresses =
    other.status?.addresses.flatMap(({ type, address }) => (type === 'InternalIP' ? (parseIp(address) ?? []) : [])) ??
    [];
  return prefixesOf(other).flatMap((pods) =>
    addresses
      .filter((each) => familyOf(each) === familyOf(pods.address))
      .slice(0, 1)
      .map((gateway) => ({ pods, gateway })),
  );
}

function configOf(own: readonly Prefix[], mtu: number | undefined): string {
  const ipam = { type: 'host-local', ranges: own.map((prefix) => [{ subnet: formatPrefix(prefix) }]) };
  const bridge = { type: 'bridge', bridge: 'cni0', isDefaultGateway: true, hairpinMode: true, mtu, ipam };
  const plugins = [bridge, { type: 'portmap', capabilities: { portMappings: true } }];
  return `${JSON.stringify({ cniVersion: '1.0.0', name: 'simple-bridge', plugins }, undefined, 2)}\n`;
}

/** Pods see each other's own addresses, and everything else sees the node's. Empty if the rules are in place. */
export function firewallOf(saved: string, own: string, all: readonly string[]): string {
  const tables = {
    nat: ['POSTROUTING', ...all.map((prefix) => `-d ${prefix} -j RETURN`), `-s ${own} -j MASQUERADE`],
    filter: ['FORWARD', `-s ${own} -j ACCEPT`, `-d ${own} -j ACCEPT`],
  };
  const changes = Object.entries(tables).map(([table, [parent = '', ...rules]]) => {
    const lines = new RegExp(`^\\*${table}\\n(.*?)^COMMIT$`, 'ms').exec(saved)?.[1]?.split('\n') ?? [];
    const [wanted, jump] = [rules.map((rule) => `-A ${CHAIN} ${rule}`), `-A ${parent} -j ${CHAIN}`];
    if (lines.includes(jump) && lines.filter((line) => line.startsWith(`-A ${CHAIN} `)).join() === wanted.join())
      return '';
    return [`*${table}`, `:${CHAIN} - [0:0]`, ...wanted, ...(lines.includes(jump) ? [] : [jump]), 'COMMIT', ''].join(
      '\n',
    );
  });
  return changes.join('');
}

async function place(file: string, write: (partial: string) => Promise<void>): Promise<void> {
  const partial = path.join(path.dirname(file), `.${path.basename(file)}.partial`);
  await mkdir(path.dirname(file), { recursive: true });
  await write(partial);
  await rename(partial, file);
}

/** Until then the old plugin has the bridge's name, and its cleanup would take this one's rules too. */
async function awaitsCleanup(client: Client, name: string, signal: AbortSignal): Promise<boolean> {
  const migration = activeOf((await listAll(client, MIGRATIONS, {}, signal).catch(unlessGone)) ?? []);
  if (migration?.spec.targetCNI !== 'simple-bridge' || !holds(migration, 'EnvironmentPrepared')) return false;
  const part = await client.get(NODE_MIGRATIONS, { name }, signal);
  return !(part && isPartOf(part, migration) && holds(part, 'CleanupDone'));
}

async function apply(
  nodes: readonly Node[],
  own: readonly Prefix[],
  { node: name, root, mtu }: BridgeOptions,
  signal: AbortSignal,
): Promise<string[]> {
  const refusals = await applyBridgeRoutes(nodes.filter((each) => each.metadata.name !== name).flatMap(peersOf));
  for (const prefix of own) {
    const family = familyOf(prefix.address);
    const backends = [...(await readFirewalls(family, signal))];
    // The one that kube-proxy uses, so that the rules of both are in one order.
    const [program, saved = ''] =
      backends.find(([, text]) => text.includes(`:${CHAIN} `)) ??
      backends.find(([, text]) => text.includes(':KUBE-')) ??
      backends[0] ??
      [];
    if (!program) throw new Error(`the kernel has no iptables for IPv${family}`);
    const all = nodes
      .flatMap(prefixesOf)
      .filter(({ address }) => familyOf(address) === family)
      .map(formatPrefix)
      .sort();
    await changeFirewall(program, firewallOf(saved, formatPrefix(prefix), all), signal);
  }
  for (const plugin of PLUGINS) {
    const file = path.join(root, 'opt/cni/bin', plugin);
    if (!(await stat(file).catch(unlessAbsent)))
      await place(file, (partial) => copyFile(path.join(PLUGIN_DIR, plugin), partial));
  }
  const [file, config] = [path.join(root, CONFIG_DIR, '10-simple-bridge.conflist'), configOf(own, mtu)];
  if ((await readFile(file, 'utf8').catch(unlessAbsent)) !== config)
    await place(file, (partial) => writeFile(partial, config));
  return refusals;
}

/** A stop leaves the node's network as it is. */
export async function runBridge(client: Client, options: BridgeOptions, signal: AbortSignal): Promise<void> {
  const { log, node: name, onReady } = options;
  let [said, isReady] = ['', false];
  const say = (level: 'info' | 'warn', message: string): void => {
    if (message !== said) log[level]((said = message));
  };
  const work = loop(log, 'set up the', async () => {
    const self = nodes.get(name);
    const own = self ? prefixesOf(self) : [];
    if (own.length === 0)
      throw new Error(`the Node ${name} has no spec.podCIDR: run kube-controller-manager with --allocate-node-cidrs`);
    if (!isReady && (await awaitsCleanup(client, name, signal)))
      return (say('info', 'waiting for the old plugin to be removed from this node'), WAIT_MS);
    const refusals = await apply(nodes.list(), own, options, signal);
    say(
      refusals.length > 0 ? 'warn' : 'info',
      refusals.join('; ') || `ready: pods get ${own.map(formatPrefix).join(' and ')}`,
    );
    if (!isReady) await onReady();
    isReady = true;
    return REPAIR_MS;
  });
  const nodes: Informer<Node> = new Informer(client, NODES, {
    log,
    onChange: (now, before) =>
      checksum([now?.spec, now?.status]) === checksum([before?.spec, before?.status]) || work.add('pod network'),
  });
  const watching = nodes.run(signal);
  await Promise.race([nodes.synced, untilAborted(signal)]);
  work.add('pod network');
  await Promise.all([work.run(signal), watching]);
}
