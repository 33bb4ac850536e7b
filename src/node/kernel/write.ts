/** Carries a plan out. A change that the kernel refuses holds back only those that need it. */
import { setImmediate as nextTurn } from 'node:timers/promises';
import { writeDeleteAddress, writeNewAddress } from '../../netlink/addresses.ts';
import type { NextHop, Route } from '../../netlink/entries.ts';
import { ERRNO, type KernelError } from '../../netlink/libc.ts';
import {
  dumpLinks,
  writeDeleteLink,
  writeLinkAlias,
  writeLinkUp,
  writeNewVlan,
  writePromoteSecondaries,
  type Links,
} from '../../netlink/links.ts';
import type { Ip } from '../../netlink/message.ts';
import { lookupRoute, writeRoute, type RouteOperation } from '../../netlink/routes.ts';
import { writeRule } from '../../netlink/rules.ts';
import { MAX_BATCH, type NetlinkSocket } from '../../netlink/socket.ts';
import type { Change, Obstacle } from '../model.ts';
import { vlanAlias } from '../ownership.ts';
import { MissingCapability } from './privileges.ts';
import { ipv4Setting } from './settings.ts';

export interface WriteOptions {
  readonly ownerId: number;
  readonly links: Links;
  readonly onProgress?: (done: number, total: number) => void;
  readonly signal?: AbortSignal;
}

export interface WriteResult {
  readonly applied: readonly Change[];
  /** Each with the kernel's own reason. */
  readonly refused: readonly Obstacle[];
}

const NO_LINK = 0x7fff_ffff;
const CHANGES_PER_TURN = 4096;
/** Past this many routes, one send can take the kernel a second, while it rebuilds the table's tree. */
const HUGE_PLAN = 200_000;
/** A deletion that finds nothing to delete has done its job. */
const ALREADY_GONE: readonly number[] = [ERRNO.ESRCH, ERRNO.ENOENT, ERRNO.ENODEV, ERRNO.EADDRNOTAVAIL];

function reasonOf({ kind }: Change, error: KernelError): string {
  if (kind === 'vlan' && error.errno === ERRNO.EOPNOTSUPP) return `${error.message} (is the 8021q module loaded?)`;
  return error.message;
}

/** Others may have several routes with one key, so theirs go back one behind the other. */
function operationOf({ action, cause }: Change): RouteOperation {
  return action === 'add' && cause === 'restore' ? 'append' : action;
}

class Execution {
  readonly #socket: NetlinkSocket;
  readonly #alias: string;
  /** The change behind each message that waits to be sent. */
  readonly #batch: Change[] = [];
  readonly #gatewayLinks = new Map<Ip, string | undefined>();
  readonly unmade = new Set<Change>();
  readonly refused: Obstacle[] = [];
  links: Links;

  constructor(socket: NetlinkSocket, { ownerId, links }: WriteOptions) {
    this.#socket = socket;
    this.#alias = vlanAlias(ownerId);
    this.links = links;
  }

  add(change: Change): void {
    const { writer } = this.#socket;
    if (change.needs) {
      if (this.#batch[0]?.action !== change.action || this.#batch[0].kind !== change.kind) this.flush();
      if (this.unmade.has(change.needs)) return void this.unmade.add(change);
    }
    if (change.kind === 'route') writeRoute(writer, operationOf(change), this.#withLinks(change.entry), this.links);
    else if (change.kind === 'rule') writeRule(writer, change.action === 'delete' ? 'delete' : 'add', change.entry);
    else if (change.kind === 'address') this.#writeAddress(change);
    else this.#writeVlan(change);
    while (this.#batch.length < writer.count) this.#batch.push(change);
  }

  flush(): void {
    this.settle(this.#socket.flush());
  }

  /** Takes the answers to the batch that has just been sent. */
  settle(refusals: ReadonlyMap<number, KernelError>): void {
    for (const [index, error] of refusals) {
      const change = this.#batch[index];
      if (error.errno === ERRNO.EPERM) throw new MissingCapability();
      if (!change || this.unmade.has(change)) continue;
      if (change.action === 'delete' && ALREADY_GONE.includes(error.errno)) continue;
      // The VLAN is made, and a later pass sets it up once its parent is.
      if (change.kind === 'vlan' && error.errno === ERRNO.ENETDOWN) continue;
      this.unmade.add(change);
      this.refused.push({ ...change, reason: reasonOf(change, error) });
    }
    this.#batch.length = 0;
  }

  /**
   * Deleting the first IPv4 address of a subnet deletes the others with it, whoever owns them, unless the interface
   * promotes secondaries. So it is made to, for that one message.
   */
  #writeAddress(change: Change & { kind: 'address' }): void {
    const { writer } = this.#socket;
    const { entry } = change;
    const index = this.links.get(entry.dev)?.index ?? NO_LINK;
    if (change.action !== 'delete') return writeNewAddress(writer, entry, index);
    if (typeof entry.address !== 'number' || ipv4Setting(entry.dev, 'promote_secondaries'))
      return writeDeleteAddress(writer, entry, index);
    this.flush();
    writePromoteSecondaries(writer, index, true);
    this.#batch.push(change);
    this.flush();
    if (this.unmade.has(change)) return;
    writeDeleteAddress(writer, entry, index);
    writePromoteSecondaries(writer, index, false);
  }

  /** The messages go in one send, so that not even `kill -9` can leave a VLAN without its alias. */
  #writeVlan({ action, entry, cause }: Change & { kind: 'vlan' }): void {
    const { writer } = this.#socket;
    const { name, mtu, master = '' } = entry;
    if (action === 'delete') return writeDeleteLink(writer, this.links.get(name)?.index ?? NO_LINK);
    if (cause === 'release') return writeLinkAlias(writer, name, '');
    if (action === 'add') {
      const parent = this.links.get(entry.parent);
      const fitted = mtu === undefined ? undefined : Math.min(mtu, parent?.mtu ?? mtu);
      writeNewVlan(writer, {
        ...entry,
        parent: parent?.index ?? 0,
        mtu: fitted,
        master: this.links.get(master)?.index,
      });
    }
    writeLinkAlias(writer, name, this.#alias);
    writeLinkUp(writer, name);
  }

  /** The kernel finds a gateway's link itself, except with `onlink`, where ipruler's format may still leave it out. */
  #withLinks(route: Route): Route {
    if (!route.nextHops.some(({ onLink, dev }) => onLink && dev === undefined)) return route;
    const complete = (hop: NextHop): NextHop => {
      if (hop.dev !== undefined || hop.gateway === undefined) return hop;
      if (!this.#gatewayLinks.has(hop.gateway)) {
        this.flush();
        this.#gatewayLinks.set(hop.gateway, lookupRoute(this.#socket, this.links, hop.gateway)?.nextHops[0]?.dev);
      }
      return { ...hop, dev: this.#gatewayLinks.get(hop.gateway) };
    };
    return { ...route, nextHops: route.nextHops.map(complete) };
  }
}

export async function writeChanges(
  socket: NetlinkSocket,
  changes: readonly Change[],
  options: WriteOptions,
): Promise<WriteResult> {
  const execution = new Execution(socket, options);
  const huge = changes.length > HUGE_PLAN;
  let done = 0;
  for (const change of changes) {
    // An address's deletion reads a setting that the one before it has yet to put back.
    if (change.kind === 'vlan' || change.kind === 'address') execution.flush();
    execution.add(change);
    if (change.kind === 'vlan') {
      execution.flush();
      execution.links = await dumpLinks(socket);
    }
    if (socket.writer.count >= MAX_BATCH) execution.settle(huge ? await socket.flushAside() : socket.flush());
    if (++done % CHANGES_PER_TURN === 0) {
      execution.flush();
      options.onProgress?.(done, changes.length);
      await nextTurn();
      options.signal?.throwIfAborted();
    }
  }
  execution.flush();
  const { unmade, refused } = execution;
  return { applied: unmade.size === 0 ? changes : changes.filter((change) => !unmade.has(change)), refused };
}
