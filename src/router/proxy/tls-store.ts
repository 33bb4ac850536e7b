/** The certificates and CAs in a running HAProxy, and which host shows which. */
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
  readonly file: string;
  /** Of its content, which a renewal changes. */
  id: string;
  pem: string;
  users: number;
  loaded: boolean;
}

interface Entry {
  readonly stored: Stored;
  readonly options: string;
  readonly number: number;
}

interface Settled {
  readonly renewed: Stored[];
  readonly added: [host: string, Entry][];
  readonly dropped: [host: string, Entry][];
}

/** A listener's first certificate is its default. The filter keeps it from answering for its own names. */
const FIRST_LINE = `${DEFAULT_CERTIFICATE} !*`;

function listOf(host: string): string {
  return TERMINATORS[host.startsWith('*') ? 'wildcard' : 'exact'].list;
}

function lineOf([host, { stored, options }]: [string, Entry]): string {
  return `${stored.file} ${options}${host}`;
}

export class TlsStore {
  readonly #http2: boolean;
  /** By the ID of their content. */
  readonly #stored = { cert: new Map<string, Stored>(), 'ca-file': new Map<string, Stored>() };
  readonly #touchedFiles = new Set<Stored>();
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
  #fileCount = 0;
  #deletedEntries = 0;

  constructor(defaultCertificate: Certificate, http2: boolean) {
    this.#default = this.#loadedDefault = defaultCertificate;
    this.#http2 = http2;
  }

  /** How many hosts have lost their line in a list since the start. */
  get deletedEntries(): number {
    return this.#deletedEntries;
  }

  get hostCount(): number {
    return this.#entries.size;
  }

  get defaultCertificate(): Certificate {
    return this.#loadedDefault;
  }

  /** What a host's entry holds, and which route has offered that. */
  shownFor(host: string): { file: string; certificate: Certificate; routeKey: string } | undefined {
    const [entry, certificate] = [this.#entries.get(host), this.#shown.get(host)];
    const [oldest] = [...this.#offers.get(host)]
      .filter(([, offer]) => offer.certificate === certificate)
      .sort(([, a], [, b]) => compareAges(a.age, b.age));
    return entry && certificate && oldest && { file: entry.stored.file, certificate, routeKey: oldest[0] };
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
  hold(authority: Authority): void {
    this.#use('ca-file', authority);
  }

  release({ id }: Authority): void {
    this.#leave(this.#stored['ca-file'].get(id));
  }

  holds({ id }: Certificate | Authority): boolean {
    return this.#stored.cert.has(id) || this.#stored['ca-file'].has(id);
  }

  /** A host's new entry is in place before its old one goes, so no handshake finds neither. */
  flush(): Edits {
    const { renewed, added, dropped } = this.#settleEntries();
    const writes = renewed.flatMap(({ file, pem }) => replaceStored('cert', file, pem));
    const deletions = dropped.map(([host, { stored, number }]) => deleteListEntry(listOf(host), stored.file, number));
    this.#deletedEntries += dropped.length;
    if (this.#default.id !== this.#loadedDefault.id) {
      writes.push(...replaceStored('cert', DEFAULT_CERTIFICATE, this.#default.pem));
      this.#loadedDefault = this.#default;
    }
    for (const stored of this.#touchedFiles) {
      const { kind, id, file, pem, users, loaded } = stored;
      if (users === 0) this.#stored[kind].delete(id);
      if (users === 0 && loaded) deletions.push(deleteStored(kind, file));
      if (users > 0 && !loaded) writes.push(...addStored(kind, file, pem));
      stored.loaded = true;
    }
    this.#touchedFiles.clear();
    return { writes: writes.concat(added.map((each) => addListEntry(listOf(each[0]), lineOf(each)))), deletions };
  }

  /** The files that a process starts with, by name, in place of the first `flush`. */
  render(): Map<string, string> {
    const files = new Map([[DEFAULT_CERTIFICATE, this.#default.pem]]);
    const { added } = this.#settleEntries();
    for (const { list } of [TERMINATORS.exact, TERMINATORS.wildcard]) {
      const lines = added.filter(([host]) => listOf(host) === list).map(lineOf);
      files.set(list, `${[FIRST_LINE, ...lines].join('\n')}\n`);
    }
    for (const stored of this.#touchedFiles) {
      files.set(stored.file, stored.pem);
      stored.loaded = true;
    }
    this.#touchedFiles.clear();
    return files;
  }

  #settleEntries(): Settled {
    for (const host of [...this.#touchedHosts]) this.#choose(host);
    const settled: Settled = { renewed: this.#renew(), added: [], dropped: [] };
    for (const host of this.#touchedHosts) {
      const [old, certificate] = [this.#entries.get(host), this.#shown.get(host)];
      const options = certificate && this.#optionsOf(certificate);
      if (certificate?.id === old?.stored.id && options === old?.options) continue;
      if (old) {
        settled.dropped.push([host, old]);
        this.#entries.delete(host);
        this.#leave(old.stored);
      }
      if (!certificate || options === undefined) continue;
      const number = (this.#lineCounts.get(listOf(host)) ?? 1) + 1;
      const entry = { stored: this.#use('cert', certificate), options, number };
      this.#lineCounts.set(listOf(host), number);
      this.#entries.set(host, entry);
      settled.added.push([host, entry]);
    }
    this.#touchedHosts.clear();
    return settled;
  }

  /** A file whose hosts all go on to the same new certificate gets that as its content, and they keep their entries. */
  #renew(): Stored[] {
    const moves = new Map<Stored, { readonly to: Certificate; hosts: number }>();
    for (const host of this.#touchedHosts) {
      const [from, to] = [this.#entries.get(host)?.stored, this.#shown.get(host)];
      if (!from || !to) continue;
      const move = moves.get(from) ?? { to, hosts: 0 };
      if (move.to.id === to.id) move.hosts++;
      moves.set(from, move);
    }
    const { cert: byId } = this.#stored;
    return [...moves].flatMap(([stored, { to, hosts }]) => {
      if (hosts < stored.users || byId.has(to.id)) return [];
      byId.delete(stored.id);
      byId.set(to.id, Object.assign(stored, { id: to.id, pem: to.pem }));
      return [stored];
    });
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
  #optionsOf({ fingerprint }: Certificate): string {
    const shared = this.#hostsByLeaf.get(fingerprint).size > 1 || fingerprint === this.#default.fingerprint;
    return this.#http2 && !shared ? '[alpn h2,http/1.1] ' : '';
  }

  #use(kind: StoreKind, { id, pem }: Certificate | Authority): Stored {
    const stored = this.#stored[kind].get(id) ?? {
      file: kind === 'cert' ? certificateFile(id, ++this.#fileCount) : authorityFile(id),
      ...{ kind, id, pem, users: 0, loaded: false },
    };
    this.#stored[kind].set(id, stored);
    if (stored.users++ === 0) this.#touchedFiles.add(stored);
    return stored;
  }

  #leave(stored: Stored | undefined): void {
    if (stored && --stored.users === 0) this.#touchedFiles.add(stored);
  }
}
