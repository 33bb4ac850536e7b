/** Follows the addresses that an Uplink has on this router's node, and on those of its replicas. */
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { answerOf, nodeObjectName, UPLINKS, type NodeObject } from '../../kube/routing.ts';
import type { Logger } from '../../telemetry/log.ts';
import { specificAddresses } from '../listen-addresses.ts';
import type { Router } from '../router.ts';

export interface UplinkOptions {
  readonly client: Client;
  readonly uplink: string;
  readonly node: string;
  readonly router: Pick<Router, 'setAddresses'>;
  readonly log: Logger;
  /** Called with the addresses that a node has taken, and those that no node has any more. */
  readonly onMove: (come: readonly string[], gone: readonly string[]) => void;
}

export class UplinkSource {
  /** Resolves once the router has an address. */
  readonly addressed: Promise<void>;
  readonly #options: UplinkOptions;
  readonly #informer: Informer<NodeObject>;
  /** By node. A replica keeps its last addresses when the uplink has none, so this does too. */
  readonly #last = new Map<string, readonly string[]>();
  #onAddressed: (() => void) | undefined;

  constructor(options: UplinkOptions) {
    const { client, log } = options;
    this.#options = options;
    this.addressed = new Promise((resolve) => (this.#onAddressed = resolve));
    this.#informer = new Informer(client, UPLINKS.perNode, {
      log,
      onChange: (now, before) => this.#changed(now ?? before),
      onListed: () => this.#tellRouter(),
    });
  }

  addressesOn(node: string): readonly string[] {
    return this.#last.get(node) ?? [];
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#informer.run(signal);
  }

  #objectOn(node: string): NodeObject | undefined {
    return this.#informer.get(nodeObjectName(this.#options.uplink, node));
  }

  #listedOn(node: string): string[] {
    return specificAddresses(this.#objectOn(node)?.status?.addresses ?? []);
  }

  #changed(object: NodeObject | undefined): void {
    const { uplink, node: own, onMove } = this.#options;
    const node = object?.spec.nodeName ?? '';
    if (object?.metadata.name !== nodeObjectName(uplink, node)) return;
    if (node === own) this.#tellRouter();
    const [before, now] = [this.addressesOn(node), this.#listedOn(node)];
    if (now.length === 0 || now.join() === before.join()) return;
    this.#last.set(node, now);
    const isListed = (address: string): boolean =>
      [...this.#last].some(([each, last]) => last.includes(address) && this.#objectOn(each));
    onMove(
      now.filter((address) => !before.includes(address)),
      before.filter((address) => !isListed(address)),
    );
  }

  #tellRouter(): void {
    const { node, router } = this.#options;
    const object = this.#objectOn(node);
    const whyNone = object
      ? answerOf(object).message || `the agent on ${node} has reported none`
      : `it does not exist, does not select the node ${node}, or has not reached it yet`;
    if (router.setAddresses(this.#listedOn(node), whyNone)) this.#onAddressed?.();
  }
}
