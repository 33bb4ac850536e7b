/** What a process serves TLS with. Its key never leaves its memory, and is renewed with a third of its life left. */
import { createSecureContext, type SecureContext } from 'node:tls';
import { serverPair, type Held } from '../kube/tls-secrets.ts';

export class Identity {
  readonly names: readonly string[];
  #current: { readonly ca: string; readonly renewAt: number; readonly context: SecureContext } | undefined;

  constructor(names: readonly string[]) {
    this.names = names;
  }

  /** The certificate of the CA that clients must trust. Undefined until there is one. */
  get ca(): string | undefined {
    return this.#current?.ca;
  }

  /** Until there is a CA, a handshake fails. */
  get context(): SecureContext {
    return this.#current?.context ?? createSecureContext();
  }

  async renew(authority: Held, now = Date.now()): Promise<void> {
    if (this.#current?.ca === authority.certificate && now < this.#current.renewAt) return;
    const { certificate: cert, key, renewAt } = await serverPair(authority, this.names, now);
    this.#current = { ca: authority.certificate, renewAt, context: createSecureContext({ cert, key }) };
  }
}
