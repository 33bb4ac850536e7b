/** The Secrets and certificates that routes use. Each is parsed once, however many routes share it. */
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { secretValue, type Secret } from '../api/secret.ts';
import { readAuthority, readCertificate, type CertificateTexts } from './certificates.ts';
import type { Authority, Certificate } from './model.ts';
import type { MissingSecret } from './objects.ts';
import type { Flaw } from './pem.ts';

export interface SecretContent {
  readonly type: string;
  readonly certificate: string;
  readonly key: string;
  /** What it offers as a CA: `tls.crt`, else `ca.crt`. */
  readonly authority: string;
}

export type KeptSecret = SecretContent | MissingSecret['missing'];

function contentOf(secret: Secret): SecretContent {
  const certificate = secretValue(secret, 'tls.crt');
  const authority = certificate || secretValue(secret, 'ca.crt');
  return { type: secret.type ?? 'Opaque', certificate, key: secretValue(secret, 'tls.key'), authority };
}

/** Results by the texts that they were read from, for as long as some route holds them. */
class Readings<Result extends object> {
  readonly #results = new Map<string, WeakRef<Result>>();
  readonly #collected = new FinalizationRegistry<string>((digest) => {
    if (!this.#results.get(digest)?.deref()) this.#results.delete(digest);
  });

  of(texts: readonly string[], read: () => Result): Result {
    const hash = createHash('sha256');
    for (const text of texts) hash.update(`${text.length}:`).update(text);
    const digest = hash.digest('base64');
    const known = this.#results.get(digest)?.deref();
    if (known) return known;
    const result = read();
    this.#results.set(digest, new WeakRef(result));
    this.#collected.register(result, digest);
    return result;
  }
}

export class Keyring {
  destinationCa: Authority | undefined;
  readonly #extended: boolean;
  readonly #secrets = new Map<string, KeptSecret>();
  readonly #certificates = new Readings<Certificate | Flaw>();
  readonly #authorities = new Readings<Authority | Flaw>();

  constructor(extendedValidation: boolean) {
    this.#extended = extendedValidation;
  }

  /** Adds, replaces or removes one. It tells whether that changed anything that a route can use. */
  setSecret(key: string, secret: Secret | MissingSecret | undefined): boolean {
    if (!secret) return this.#secrets.delete(key);
    const kept = 'missing' in secret ? secret.missing : contentOf(secret);
    const old = this.#secrets.get(key);
    if (old && isDeepStrictEqual(old, kept)) return false;
    this.#secrets.set(key, kept);
    return true;
  }

  secret(key: string): KeptSecret | undefined {
    return this.#secrets.get(key);
  }

  keys(): Iterable<string> {
    return this.#secrets.keys();
  }

  certificate(texts: CertificateTexts): Certificate | Flaw {
    const { certificate, key = '', caCertificate = '' } = texts;
    const read = (): Certificate | Flaw => readCertificate(texts, { extended: this.#extended });
    return this.#certificates.of([certificate, key, caCertificate], read);
  }

  authority(text: string): Authority | Flaw {
    return this.#authorities.of([text], () => readAuthority(text));
  }
}
