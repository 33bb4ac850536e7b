/**
 * Passes Routes and Ingresses on to the router, each after the Secrets that it names. Until then its earlier version
 * stays in force, so that nothing is refused for a Secret that is merely on its way.
 */
import { keyOf, namespaceOf, type RouteSource } from '../objects.ts';
import { secretsOf } from '../../api/references.ts';
import type { Router } from '../router.ts';
import { Secrets, type SecretName, type SecretOptions } from './secrets.ts';

export type Sink = Pick<Router, 'upsert' | 'remove' | 'setAside' | 'owns'>;

/** An object that names Secrets. */
interface User {
  readonly source: RouteSource;
  /** The keys of the Secrets that are followed for it: those of its version in the router, too. */
  readonly follows: ReadonlySet<string>;
  /** Those of this version. None while it is another router's. */
  readonly needs: readonly string[];
}

/** How long a start waits while no Secret at all arrives. */
const PATIENCE_MS = 3000;

/** It holds the same claims, with the default certificate. */
function withoutCertificates(source: RouteSource): RouteSource {
  if ('malformed' in source) return source;
  if (source.kind === 'Route') {
    const { tls } = source.spec;
    return { ...source, spec: { ...source.spec, tls: tls && { ...tls, externalCertificate: undefined } } };
  }
  const tls = source.spec.tls?.map(({ hosts }) => ({ hosts }));
  return { ...source, spec: { ...source.spec, tls } };
}

export class Gate {
  readonly #router: Sink;
  readonly #secrets: Secrets;
  readonly #users = new Map<string, User>();
  readonly #usersIn = new Map<string, Set<string>>();
  readonly #usersOf = new Map<string, Set<string>>();
  readonly #waiting = new Set<string>();
  #onProgress: (() => void) | undefined;

  constructor(router: Sink, options: Omit<SecretOptions, 'onSecret'>) {
    this.#router = router;
    this.#secrets = new Secrets({
      ...options,
      onSecret: (secret) => {
        router.upsert(secret);
        if (this.#waiting.size === 0) return;
        for (const key of this.#usersOf.get(keyOf(secret)) ?? []) if (this.#waiting.has(key)) this.#release(key);
        this.#onProgress?.();
      },
    });
  }

  upsert(source: RouteSource): void {
    const key = keyOf(source);
    const namespace = namespaceOf(source.metadata);
    const names = ('malformed' in source ? [] : secretsOf(source)).map((name): SecretName => ({ name, namespace }));
    if (names.length === 0) {
      this.#router.upsert(source);
      return this.#drop(key);
    }
    const owned = this.#router.owns(source);
    const wanted = new Map(owned ? names.map((metadata) => [keyOf({ kind: 'Secret', metadata }), metadata]) : []);
    const follows = new Set([...(this.#users.get(key)?.follows ?? []), ...wanted.keys()]);
    this.#waiting.delete(key);
    this.#users.set(key, { source, follows, needs: [...wanted.keys()] });
    this.#usersIn.set(namespace, (this.#usersIn.get(namespace) ?? new Set<string>()).add(key));
    for (const [secret, metadata] of wanted) {
      const users = this.#usersOf.get(secret);
      this.#usersOf.set(secret, (users ?? new Set<string>()).add(key));
      if (!users) this.#secrets.follow(secret, metadata);
    }
    this.#waiting.add(key);
    this.#release(key);
  }

  remove(key: string): void {
    this.#router.remove(key);
    this.#drop(key);
  }

  /** After a change that may have moved objects into the shard or out of it: in one namespace, or else in all. */
  reconsider(namespace?: string): void {
    for (const key of [...(namespace === undefined ? this.#users.keys() : (this.#usersIn.get(namespace) ?? []))]) {
      const user = this.#users.get(key);
      if (user && user.needs.length > 0 !== this.#router.owns(user.source)) this.upsert(user.source);
    }
  }

  /** Resolves when nothing waits any more, or when the Secrets that are left have stopped arriving. */
  async settled(): Promise<void> {
    if (this.#waiting.size > 0) await this.#secrets.settled;
    if (this.#waiting.size === 0) return;
    await new Promise<void>((resolve) => {
      const patience = setTimeout(resolve, PATIENCE_MS).unref();
      this.#onProgress = () => (this.#waiting.size === 0 ? resolve() : void patience.refresh());
    });
    this.#onProgress = undefined;
    // Otherwise a younger rival would get their hosts.
    for (const key of this.#waiting) {
      const user = this.#users.get(key);
      if (user) this.#router.upsert(withoutCertificates(user.source));
    }
  }

  run(signal: AbortSignal): Promise<void> {
    return this.#secrets.run(signal);
  }

  #release(key: string): void {
    const user = this.#users.get(key);
    if (!user?.needs.every((secret) => this.#secrets.isKnown(secret))) return;
    this.#waiting.delete(key);
    // Another router's is kept out, or it would be refused in the moment when it joins the shard.
    if (user.needs.length > 0) this.#router.upsert(user.source);
    else this.#router.setAside(user.source);
    const follows = new Set(user.needs);
    this.#users.set(key, { ...user, follows });
    for (const secret of user.follows) if (!follows.has(secret)) this.#unfollow(key, secret);
  }

  #drop(key: string): void {
    const user = this.#users.get(key);
    if (!user) return;
    this.#users.delete(key);
    this.#waiting.delete(key);
    leave(this.#usersIn, namespaceOf(user.source.metadata), key);
    for (const secret of user.follows) this.#unfollow(key, secret);
  }

  #unfollow(key: string, secret: string): void {
    if (!leave(this.#usersOf, secret, key)) return;
    this.#secrets.forget(secret);
    this.#router.remove(secret);
  }
}

/** Whether the member was its group's last. */
function leave(groups: Map<string, Set<string>>, group: string, member: string): boolean {
  const members = groups.get(group);
  members?.delete(member);
  return members?.size === 0 && groups.delete(group);
}
