/** One owner's hold on this host: its netlink socket, its record in the state folder and, to write, its lock. */
import { existsSync } from 'node:fs';
import { NetlinkSocket } from '../netlink/socket.ts';
import { inTurns } from '../reconcile/steps.ts';
import { stillUnmarked, withNewAddresses } from './address-ledger.ts';
import { requireNetAdmin } from './kernel/privileges.ts';
import { readAllButRoutes, readRoutes } from './kernel/read.ts';
import { withReversePathWarnings } from './kernel/reverse-path.ts';
import { writeChanges, type WriteOptions, type WriteResult } from './kernel/write.ts';
import { ledgerAfter, ledgerBefore, withoutRefused } from './ledger.ts';
import type { Change, DesiredState, KernelState, Obstacle, Plan, UplinkState } from './model.ts';
import { withOrigins } from './origins.ts';
import type { Owner } from './ownership.ts';
import { planHost } from './plan/host.ts';
import { expandUplinks } from './plan/uplinks.ts';
import { lockOwner } from './state/lock.ts';
import {
  loadPeers,
  loadRecord,
  ownerFolder,
  recordFile,
  sameRecord,
  saveRecord,
  type Memory,
  type OwnerRecord,
} from './state/record.ts';

export interface HostOptions {
  readonly stateDir: string;
  readonly ownerId: number;
  readonly heir?: Owner['heir'];
}

/** A desired state, with how to get there and what to remember of it. */
export interface Target {
  readonly desired: DesiredState;
  readonly memory: Memory;
  readonly adopt: boolean;
  readonly prune: boolean;
}

/** A plan, with what it was made from. */
export interface Survey {
  readonly target: Target;
  /** The target's, with its uplinks' entries. */
  readonly desired: DesiredState;
  readonly kernel: KernelState;
  readonly plan: Plan;
  /** As they will be once the plan is carried out. */
  readonly uplinks: readonly UplinkState[];
}

export interface Outcome extends WriteResult {
  readonly conflicts: readonly Obstacle[];
  readonly uplinks: readonly UplinkState[];
}

/** With only the addresses that a socket can bind. */
function uplinksAfter({ uplinks, kernel }: Survey, applied: readonly Change[]): UplinkState[] {
  if (uplinks.length === 0) return [];
  const bindable = kernel.addresses.filter(({ tentative }) => !tentative).map(({ address }) => address);
  for (const { kind, action, entry } of applied)
    if (kind === 'address' && action === 'add') bindable.push(entry.address);
  return uplinks.map((state) => ({ ...state, addresses: state.addresses.filter((each) => bindable.includes(each)) }));
}

export class Host {
  readonly socket: NetlinkSocket;
  readonly stateDir: string;
  readonly #unlock: (() => void) | undefined;
  #record: OwnerRecord;
  /** What is on the disk. */
  #saved: OwnerRecord | undefined;

  private constructor(socket: NetlinkSocket, stateDir: string, record: OwnerRecord, unlock?: () => void) {
    this.socket = socket;
    this.stateDir = stateDir;
    this.#record = record;
    this.#saved = existsSync(recordFile(stateDir, record.id)) ? record : undefined;
    this.#unlock = unlock;
  }

  /** `look` needs no privileges and writes nothing. `hold` takes the lock; `write` first makes sure that it may write. */
  static async open({ stateDir, ownerId, heir }: HostOptions, access: 'look' | 'hold' | 'write'): Promise<Host> {
    const socket = new NetlinkSocket();
    let unlock;
    try {
      if (access === 'write') requireNetAdmin(socket);
      if (access !== 'look') unlock = lockOwner(stateDir, ownerId);
      return new Host(socket, stateDir, { ...(await loadRecord(stateDir, ownerId)), heir }, unlock);
    } catch (error) {
      unlock?.();
      socket.close();
      throw error;
    }
  }

  get record(): OwnerRecord {
    return this.#record;
  }

  get isSaved(): boolean {
    return this.#saved !== undefined && sameRecord(this.#record, this.#saved);
  }

  get folder(): string {
    return ownerFolder(this.stateDir, this.#record.id);
  }

  async survey(target: Target): Promise<Survey> {
    const { adopt, prune } = target;
    const owner = this.#record;
    const found = await readAllButRoutes(this.socket);
    const { desired, uplinks, conflicts } = await inTurns(expandUplinks(target.desired, found, owner));
    const kernel = { ...found, routes: await readRoutes(this.socket, found.links, desired, owner) };
    const seesOthers = desired.hardSync.size > 0 || kernel.routes.some(({ protocol }) => protocol !== owner.id);
    const peers = seesOthers ? await loadPeers(this.stateDir, owner.id) : [];
    const plan = withOrigins(await inTurns(planHost(kernel, desired, { owner, peers, adopt, prune })), owner.origins);
    return {
      target,
      desired,
      kernel,
      plan: { ...plan, conflicts: conflicts.concat(plan.conflicts) },
      uplinks: await withReversePathWarnings(this.socket, kernel.links, uplinks),
    };
  }

  /** If the record cannot be saved, the kernel is left as it is. */
  async execute(survey: Survey, options: Pick<WriteOptions, 'onProgress' | 'signal'> = {}): Promise<Outcome> {
    const { target, desired, kernel, plan } = survey;
    const earlier = this.#record.ledger;
    await this.save({ ...target.memory, ledger: ledgerBefore(this.#record, plan, kernel) });
    // On a full disk the address still goes in: at worst it is taken for someone else's, and never removed.
    await this.remember({ addresses: withNewAddresses(this.#record, plan.changes) });
    const result = await writeChanges(this.socket, plan.changes, {
      ...options,
      ownerId: this.#record.id,
      links: kernel.links,
    });
    const ledger = ledgerAfter(this.#record, desired, kernel, result.applied);
    const addresses = await stillUnmarked(this.socket, this.#record.addresses, result.refused);
    await this.remember({ ledger: withoutRefused(ledger, earlier, result.refused, kernel), addresses });
    return { ...result, conflicts: plan.conflicts, uplinks: uplinksAfter(survey, result.applied) };
  }

  /** Changes the record, on the disk or not at all. */
  async save(changed: Partial<OwnerRecord>): Promise<void> {
    const record = { ...this.#record, ...changed };
    if (sameRecord(record, this.#record)) return this.remember({});
    await saveRecord(this.stateDir, record);
    this.#record = this.#saved = record;
  }

  /** Changes the record, for what must go on when the disk is full. The disk catches up at a later call. */
  async remember(changed: Partial<OwnerRecord>): Promise<void> {
    const record = (this.#record = { ...this.#record, ...changed });
    if (this.isSaved) return;
    await saveRecord(this.stateDir, record).then(
      () => (this.#saved = record),
      () => undefined,
    );
  }

  close(): void {
    this.#unlock?.();
    this.socket.close();
  }
}
