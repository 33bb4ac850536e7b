/**
 * Follows the Secrets that routes name. One watch covers all of type TLS, where that is allowed. Any other has a watch
 * of its own name, which a Role with `resourceNames` can allow.
 */
import type { Secret } from '../../api/secret.ts';
import type { Client } from '../../kube/client.ts';
import { Informer, type Dispensable } from '../../kube/informer.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { keyOf, type MissingSecret } from '../objects.ts';
import { isNews, type Held } from './held.ts';
import { SECRETS } from './kinds.ts';

export interface SecretName {
  readonly name: string;
  readonly namespace: string;
}

export interface SecretOptions {
  readonly client: Client;
  readonly namespace: string;
  readonly log: Logger;
  readonly witness: Dispensable['witness'];
  readonly onSecret: (secret: Secret | MissingSecret) => void;
}

interface Followed {
  readonly metadata: SecretName;
  /** What `onSecret` was last given. */
  known?: Secret | MissingSecret;
  watch?: AbortController;
}

/** Each costs a connection, and a tenant can name any number of Secrets that do not exist. */
const MAX_EXTRA_WATCHES_A_NAMESPACE = 100;
const MAX_RETRY_MS = 15_000;

export class Secrets {
  /** Resolves when the watch of all TLS Secrets has listed them, or has been refused. */
  readonly settled: Promise<void>;
  readonly #options: SecretOptions;
  readonly #all: Informer<Held<Secret>>;
  readonly #followed = new Map<string, Followed>();
  readonly #watchesIn = new Map<string, number>();
  #allState: 'pending' | 'listed' | 'refused' = 'pending';

  constructor(options: SecretOptions) {
    const { client, namespace, log, witness } = options;
    this.#options = options;
    let settle = (): void => undefined;
    this.settled = new Promise((resolve) => (settle = resolve));
    const enter = (state: 'listed' | 'refused'): void => {
      if (this.#allState === state) return;
      this.#allState = state;
      for (const followed of [...this.#followed.values()]) this.#find(followed);
      settle();
    };
    const onRefused = (error: unknown): void => {
      log.warn(`cannot watch all TLS Secrets, so each that a route names is watched alone: ${messageOf(error)}`);
      enter('refused');
    };
    this.#all = new Informer(client, SECRETS, {
      log,
      namespace,
      fieldSelector: 'type=kubernetes.io/tls',
      maxRetryMs: MAX_RETRY_MS,
      dispensable: { statuses: [403], witness, onRefused },
      onListed: () => enter('listed'),
      onChange: (now, before) => {
        const metadata = (now ?? before)?.metadata;
        const followed = metadata && this.#followed.get(keyOf({ kind: 'Secret', metadata }));
        if (!followed || this.#allState !== 'listed' || !isNews(now, before)) return;
        if (!now && !followed.watch) this.#show(followed, undefined);
        this.#find(followed);
      },
    });
  }

  /** Whether `onSecret` has said what the Secret is, or that it cannot be had. */
  isKnown(key: string): boolean {
    return this.#followed.get(key)?.known !== undefined;
  }

  follow(key: string, metadata: SecretName): void {
    const followed = { metadata };
    this.#followed.set(key, followed);
    this.#find(followed);
  }

  forget(key: string): void {
    const followed = this.#followed.get(key);
    if (followed) this.#endWatch(followed);
    this.#followed.delete(key);
  }

  async run(signal: AbortSignal): Promise<void> {
    await this.#all.run(signal);
    for (const key of this.#followed.keys()) this.forget(key);
  }

  #find(followed: Followed): void {
    if (this.#allState === 'pending') return;
    const { name, namespace } = followed.metadata;
    const listed = this.#allState === 'listed';
    const held = listed ? this.#all.get(name, namespace) : undefined;
    if (held) {
      this.#endWatch(followed);
      this.#show(followed, held);
    } else if (followed.watch) {
      return;
    } else if (listed && (this.#watchesIn.get(namespace) ?? 0) >= MAX_EXTRA_WATCHES_A_NAMESPACE) {
      if (!followed.known) this.#miss(followed, false, 'there is none of that name and of type kubernetes.io/tls');
    } else {
      this.#watch(followed);
    }
  }

  #watch(followed: Followed): void {
    const { client, log, witness } = this.#options;
    const { name, namespace } = followed.metadata;
    const { signal } = (followed.watch = new AbortController());
    this.#watchesIn.set(namespace, (this.#watchesIn.get(namespace) ?? 0) + 1);
    const show = (): void => {
      if (!signal.aborted) this.#show(followed, informer.get(name, namespace));
    };
    const onRefused = (): void => {
      if (!signal.aborted) this.#miss(followed, false, 'the router is not allowed to list and watch it');
    };
    const informer: Informer<Held<Secret>> = new Informer(client, SECRETS, {
      // The watch of all Secrets reports an outage once.
      log: log.child({}, { level: 'error' }),
      namespace,
      fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`,
      maxRetryMs: MAX_RETRY_MS,
      // 400 is for a name that no Secret can have.
      dispensable: { statuses: [400, 403], witness, onRefused },
      onListed: show,
      onChange: (now, before) => {
        if (isNews(now, before)) show();
      },
    });
    void informer.run(signal);
  }

  #endWatch(followed: Followed): void {
    if (!followed.watch) return;
    followed.watch.abort();
    followed.watch = undefined;
    const { namespace } = followed.metadata;
    const left = (this.#watchesIn.get(namespace) ?? 0) - 1;
    if (left > 0) this.#watchesIn.set(namespace, left);
    else this.#watchesIn.delete(namespace);
  }

  #show(followed: Followed, held: Held<Secret> | undefined): void {
    const { known } = followed;
    if (held?.object) {
      if (held.object !== known) this.#options.onSecret((followed.known = held.object));
    } else if (held) {
      this.#miss(followed, false, held.problem ?? '');
    } else {
      const deleted = known !== undefined && (!('missing' in known) || known.missing.deleted);
      this.#miss(followed, deleted, deleted ? 'it was deleted' : 'there is none of that name');
    }
  }

  #miss(followed: Followed, deleted: boolean, message: string): void {
    const { known, metadata } = followed;
    if (known && 'missing' in known && known.missing.message === message) return;
    this.#options.onSecret((followed.known = { kind: 'Secret', metadata, missing: { deleted, message } }));
  }
}
