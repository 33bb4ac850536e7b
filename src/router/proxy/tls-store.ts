/** The certificates and CAs in a running HAProxy, and which host shows which. Files are named by their content. */
import type { Command } from '../../haproxy/commands.ts';
import {
  addListEntry,
  addStored,
  deleteListEntry,
  deleteStored,
  replaceStored,
  type StoreKind,
} from '../../haproxy/tls-commands.ts';
import { Grouped } from '../grouped.ts';
import { compareAges, type Authority, type Certificate, type ServedRoute } from '../model.ts';
import type { Edits } from './live-map.ts';
import { authorityFile, certificateFile, DEFAULT_CERTIFICATE, TERMINATORS } from './names.ts';

type Presents = NonNullable<ServedRoute['presents']>;

interface Stored {
  readonly kind: StoreKind;
  readonly pem: string;
  users: number;
  loaded: boolean;
}

interface Entry {
  readonly file: string;
  readonly line: string;
  readonly number: number;
}

/** A listener's first certificate is its default. The filter keeps it from answering for its own names. */
const FIRST_LINE = `${DEFAULT_CERTIFICATE} !*`;

function listOf(host: string): string {
  return TERMINATORS[host.startsWith('*') ? 'wildcard' : 'exact'].list;
}

export class TlsStore {
  readonly #http2: boolean;
  readonly #stored = new Map<string, Stored>();
  readonly #touchedFiles = new Set<string>();
  /** By host, then route key. */
  readonly #offers = new Grouped<Presents>();
  readonly #shown = new Map<string, Certificate>();
  /** By a leaf's fingerprint, then host. */
  readonly #hostsByLeaf = new Grouped<true>();
  readonly #entries = new Map<string, Entry>();
  readonly #lineCounts = new Map<string, number>();
  readonly #touchedHosts = new Set<string>();
  #default: Certificate;
  #loadedDefault: Certificate;

  constructor(defaultCertificate: Certificate, http2: boolean) {
    this.#default = this.#loadedDefault = defaultCertificate;
    this.#http2 = http2;
  }

  setDefault(certificate: Certificate): void {
    for (const { fingerprint } of [this.#default, certificate]) {
      for (const host of this.#hostsByLeaf.get(fingerprint).keys()) this.#touchedHosts.add(host);
    }
    this.#default = certificate;
  }

  /** Offers a route's certificate for its host, or withdraws it. */
  offer(host: string, routeKey: string, presents: Presents | undefined): void {
    if (presents) this.#offers.set(host, routeKey, presents);
    else this.#offers.delete(host, routeKey);
    this.#touchedHosts.add(host);
  }

  /** Each server holds its CA until it is deleted. */
  hold({ id, pem }: Authority): void {
    this.#use(authorityFile(id), 'ca-file', pem);
  }

  release({ id }: Authority): void {
    this.#leave(authorityFile(id));
  }

  holds({ id }: Certificate | Authority): boolean {
    return this.#stored.has(certificateFile(id)) || this.#stored.has(authorityFile(id));
  }

  /** A host's new entry is in place before its old one goes, so no handshake finds neither. */
  flush(): Edits {
    const { added, dropped } = this.#settleEntries();
    const writes: Command[] = [];
    const deletions = dropped.map(([host, { file, number }]) => deleteListEntry(listOf(host), file, number));
    if (this.#default.id !== this.#loadedDefault.id) {
      writes.push(...replaceStored('cert', DEFAULT_CERTIFICATE, this.#default.pem));
      this.#loadedDefault = this.#default;
    }
    for (const file of this.#touchedFiles) {
      const stored = this.#stored.get(file);
      if (stored?.users === 0) {
        if (stored.loaded) deletions.push(deleteStored(stored.kind, file));
        this.#stored.delete(file);
      } else if (stored && !stored.loaded) {
        writes.push(...addStored(stored.kind, file, stored.pem));
        stored.loaded = true;
      }
    }
    this.#touchedFiles.clear();
    return { writes: writes.concat(added.map(([host, { line }]) => addListEntry(listOf(host), line))), deletions };
  }

  /** The files that a process starts with, by name, in place of the first `flush`. */
  render(): Map<string, string> {
    const files = new Map([[DEFAULT_CERTIFICATE, this.#default.pem]]);
    const { added } = this.#settleEntries();
    for (const { list } of [TERMINATORS.exact, TERMINATORS.wildcard]) {
      const lines = added.filter(([host]) => listOf(host) === list).map(([, { line }]) => line);
      files.set(list, `${[FIRST_LINE, ...lines].join('\n')}\n`);
    }
    for (const [file, stored] of this.#stored) {
      files.set(file, stored.pem);
      stored.loaded = true;
    }
    this.#touchedFiles.clear();
    return files;
  }

  #settleEntries(): { added: [string, Entry][]; dropped: [string, Entry][] } {
    for (const host of [...this.#touchedHosts]) this.#choose(host);
    const added: [string, Entry][] = [];
    const dropped: [string, Entry][] = [];
    for (const host of this.#touchedHosts) {
      const old = this.#entries.get(host);
      const certificate = this.#shown.get(host);
      const line = certificate && this.#lineOf(host, certificate);
      if (line === old?.line) continue;
      if (old) {
        dropped.push([host, old]);
        this.#entries.delete(host);
        this.#leave(old.file);
      }
      if (!certificate || !line) continue;
      const entry = {
        file: certificateFile(certificate.id),
        line,
        number: (this.#lineCounts.get(listOf(host)) ?? 1) + 1,
      };
      this.#lineCounts.set(listOf(host), entry.number);
      this.#entries.set(host, entry);
      this.#use(entry.file, 'cert', certificate.pem);
      added.push([host, entry]);
    }
    this.#touchedHosts.clear();
    return { added, dropped };
  }

  /** The oldest route's certificate is shown. A host that gains or loses a certificate's only sharer is touched too. */
  #choose(host: string): void {
    let oldest: Presents | undefined;
    for (const offer of this.#offers.get(host).values()) {
      const order = oldest ? compareAges(offer.age, oldest.age) : -1;
      if (order < 0 || (order === 0 && offer.certificate.id < (oldest?.certificate.id ?? ''))) oldest = offer;
    }
    const touchIfAlone = ({ fingerprint }: Certificate): void => {
      const hosts = this.#hostsByLeaf.get(fingerprint);
      if (hosts.size === 1) for (const other of hosts.keys()) this.#touchedHosts.add(other);
    };
    const before = this.#shown.get(host);
    if (before) {
      this.#shown.delete(host);
      this.#hostsByLeaf.delete(before.fingerprint, host);
      touchIfAlone(before);
    }
    if (!oldest) return;
    touchIfAlone(oldest.certificate);
    this.#shown.set(host, oldest.certificate);
    this.#hostsByLeaf.set(oldest.certificate.fingerprint, host, true);
  }

  /** A browser sends any host that a certificate covers down one HTTP/2 connection, so a shared one gets none. */
  #lineOf(host: string, { id, fingerprint }: Certificate): string {
    const shared = this.#hostsByLeaf.get(fingerprint).size > 1 || fingerprint === this.#default.fingerprint;
    return `${certificateFile(id)} ${this.#http2 && !shared ? '[alpn h2,http/1.1] ' : ''}${host}`;
  }

  #use(file: string, kind: StoreKind, pem: string): void {
    const stored = this.#stored.get(file) ?? { kind, pem, users: 0, loaded: false };
    this.#stored.set(file, stored);
    if (stored.users++ === 0) this.#touchedFiles.add(file);
  }

  #leave(file: string): void {
    const stored = this.#stored.get(file);
    if (stored && --stored.users === 0) this.#touchedFiles.add(file);
  }
}
