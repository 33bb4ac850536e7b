/** Removes what the old plugin has left on a node, and nothing else. It can be done again. */
import { readdir, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import type { Cni } from '../../api/cni-migration.ts';
import { dumpLinks, writeDeleteLink } from '../../netlink/links.ts';
import { NetlinkSocket } from '../../netlink/socket.ts';
import { unlessAbsent } from '../documents.ts';
import { parseJsonStream, valueAt } from '../json.ts';
import { outputOf } from '../program.ts';
import { listAt } from '../values/openapi.ts';
import { removeBridgeRoutes } from './bridge-routes.ts';
import { changeFirewall, readFirewalls, removalOf } from './firewall.ts';

interface Remains {
  /** Of its CNI configs: their file's name, their network's, or a plugin's type. */
  readonly configs: RegExp;
  readonly network: string;
  readonly links: readonly string[];
  readonly paths: readonly string[];
  readonly chains: RegExp;
  readonly comments: RegExp;
}

export const CONFIG_DIR = 'etc/cni/net.d';
const STATE_DIR = 'var/lib/cni';
const CILIUM_TIMEOUT_MS = 300_000;

const REMAINS: Readonly<Record<Cni, Remains>> = {
  flannel: {
    ...{ configs: /flannel/, network: 'cbr0', links: ['cni0', 'flannel.1', 'flannel-v6.1'] },
    ...{ paths: [`${STATE_DIR}/flannel`, 'run/flannel/subnet.env'], chains: /^(FLANNEL|CNI)-/, comments: /^flanneld / },
  },
  'simple-bridge': {
    configs: /simple-bridge/,
    network: 'simple-bridge',
    links: ['cni0'],
    paths: [],
    chains: /^CNI-/,
    comments: /^simple-bridge/,
  },
  cilium: {
    configs: /cilium/,
    network: 'cilium',
    links: [],
    paths: [],
    chains: /^(OLD_)?CILIUM/,
    comments: /^cilium[:-]/,
  },
};

async function namesIn(dir: string): Promise<string[]> {
  return (await readdir(dir).catch(unlessAbsent)) ?? [];
}

/** Its own tool is the only way to take Cilium's programs out of the kernel. `root` is where the host's folders are. */
export function runCiliumTool(root: string, args: readonly string[], signal: AbortSignal): Promise<string> {
  const env = { PATH: `${process.env.PATH ?? ''}:${path.join(root, 'opt/cni/bin')}` };
  return outputOf({ title: 'cilium-dbg', command: ['cilium-dbg', ...args], env, timeoutMs: CILIUM_TIMEOUT_MS }, signal);
}

export async function removeFiles(cni: Cni, root: string): Promise<void> {
  const { configs, network, paths } = REMAINS[cni];
  const [networks, files] = [new Set([network]), [] as string[]];
  for (const name of await namesIn(path.join(root, CONFIG_DIR))) {
    const file = path.join(root, CONFIG_DIR, name);
    const [config] = parseJsonStream(await readFile(file, 'utf8').catch(() => '')) ?? [];
    const words = [
      name,
      valueAt(config, 'name'),
      ...[config, ...listAt(config, 'plugins')].map((each) => valueAt(each, 'type')),
    ];
    if (!words.some((word) => typeof word === 'string' && configs.test(word))) continue;
    files.push(file);
    const named = valueAt(config, 'name');
    if (typeof named === 'string' && /^\w[\w.-]*$/.test(named)) networks.add(named);
  }
  const results = await namesIn(path.join(root, STATE_DIR, 'results'));
  // A result's name is the network's, the container's ID and the interface.
  const isOwn = (name: string): boolean =>
    [...networks].some((each) => name.startsWith(`${each}-`) && /^[^-]+(-[^-]+)?$/.test(name.slice(each.length + 1)));
  const state = [
    ...[...networks].map((each) => `networks/${each}`),
    ...results.filter(isOwn).map((name) => `results/${name}`),
  ];
  const all = [
    ...files,
    ...state.map((each) => path.join(root, STATE_DIR, each)),
    ...paths.map((each) => path.join(root, each)),
  ];
  for (const each of all) await rm(each, { recursive: true, force: true });
}

async function removeLinks(names: readonly string[]): Promise<void> {
  const socket = new NetlinkSocket();
  try {
    const links = await dumpLinks(socket);
    for (const link of names.flatMap((name) => links.get(name) ?? [])) {
      writeDeleteLink(socket.writer, link.index);
      for (const error of socket.flush().values())
        throw new Error(`cannot delete the link ${link.name}: ${error.message}`);
    }
  } finally {
    socket.close();
  }
}

export async function cleanNode(cni: Cni, root: string, signal: AbortSignal): Promise<void> {
  const remains = REMAINS[cni];
  await removeFiles(cni, root);
  if (cni === 'cilium') await runCiliumTool(root, ['post-uninstall-cleanup', '--force'], signal);
  if (cni === 'simple-bridge') await removeBridgeRoutes();
  await removeLinks(remains.links);
  for (const family of [4, 6] as const)
    for (const [program, saved] of await readFirewalls(family, signal))
      await changeFirewall(program, removalOf(saved, remains.chains, remains.comments), signal);
}
