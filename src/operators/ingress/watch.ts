/** An informer for a collection that may be forbidden, or whose kind may not be installed. */
import { hasStatus, type Client } from '../../kube/client.ts';
import { Informer, type InformerOptions } from '../../kube/informer.ts';
import { keyOf, type Kind, type KubeObject } from '../../kube/kind.ts';

export type WatchOptions<T> = Omit<InformerOptions<T>, 'dispensable' | 'onListed'> & {
  /** Called when the collection turns out to be readable, or not. */
  readonly onAccess: () => void;
};

export class Watch<T extends KubeObject> {
  readonly kind: Kind<T>;
  readonly namespace: string | undefined;
  readonly informer: Informer<T>;
  /** Resolves at the first list or refusal. */
  readonly settled: Promise<void>;
  #refusal: 'forbidden' | 'not installed' | undefined;

  constructor(client: Client, kind: Kind<T>, options: WatchOptions<T>) {
    this.kind = kind;
    this.namespace = options.namespace;
    let settle: () => void;
    this.settled = new Promise((resolve) => (settle = resolve));
    const onAnswer = (error?: unknown): void => {
      this.#refusal = error === undefined ? undefined : hasStatus(error, 404) ? 'not installed' : 'forbidden';
      settle();
      options.onAccess();
    };
    const witness = (signal: AbortSignal): Promise<unknown> =>
      client.transport.json({ method: 'GET', path: '/api', lane: 'informers', signal });
    const dispensable = { statuses: [403, 404], witness, onRefused: onAnswer };
    this.informer = new Informer(client, kind, { ...options, dispensable, onListed: onAnswer });
  }

  get refusal(): 'forbidden' | 'not installed' | undefined {
    return this.#refusal;
  }

  get(name: string): T | undefined {
    return this.informer.get(name, this.namespace);
  }

  describe(name: string): string {
    return `${this.kind.kind} ${keyOf({ name, namespace: this.namespace })}`;
  }
}
