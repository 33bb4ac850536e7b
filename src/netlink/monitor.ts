/** The kernel's announcements of changes to links, addresses, routes and rules. */
import { RTM_DELADDR, RTM_NEWADDR } from './addresses.ts';
import type { Route, Rule } from './entries.ts';
import { compileEventFilter, type RouteInterest } from './event-filter.ts';
import { attachFilter, ERRNO, KernelError, whenReadable } from './libc.ts';
import { decodeLink, RTM_DELLINK, RTM_NEWLINK, type Link, type Links } from './links.ts';
import { decodeRoute, RTM_DELROUTE, RTM_NEWROUTE } from './routes.ts';
import { decodeRule, RTM_DELRULE, RTM_NEWRULE } from './rules.ts';
import { NetlinkSocket } from './socket.ts';

/** `sender` is the netlink port of whoever asked for the change, often its process ID. The kernel's own is 0. */
export type KernelEvent = Announcement & { readonly sender: number };

type Announcement =
  | { readonly kind: 'route'; readonly deleted: boolean; readonly route: Route }
  | { readonly kind: 'rule'; readonly deleted: boolean; readonly rule: Rule }
  | { readonly kind: 'link'; readonly deleted: boolean; readonly link: Link }
  | { readonly kind: 'address'; readonly deleted: boolean; readonly linkIndex: number }
  /** An IPv4 setting such as rp_filter, of one link or of all. */
  | { readonly kind: 'setting'; readonly linkIndex: number | undefined }
  /** Events were lost, so anything may have changed. */
  | { readonly kind: 'overflow' };

const GROUPS = { link: 1, address4: 5, route4: 7, rule4: 8, address6: 9, route6: 11, rule6: 19, settings4: 24 };
const [RTM_NEWNETCONF, NETCONF_SIZE, NETCONFA_IFINDEX] = [80, 4, 1];
const BUFFER_BYTES = 4 * 1024 * 1024;
const EVENTS_PER_TURN = 1000;

export class Monitor {
  readonly #socket = new NetlinkSocket();
  readonly #stopPolling: () => void;
  readonly #links: () => Links;
  readonly #onEvent: (event: KernelEvent) => void;

  /** `links` gives the names for the routes in events. */
  constructor(interest: RouteInterest, links: () => Links, onEvent: (event: KernelEvent) => void) {
    this.#links = links;
    this.#onEvent = onEvent;
    this.setInterest(interest);
    this.#socket.subscribe(Object.values(GROUPS), BUFFER_BYTES);
    this.#stopPolling = whenReadable(this.#socket.fd, () => this.#read());
  }

  setInterest(interest: RouteInterest): void {
    attachFilter(this.#socket.fd, compileEventFilter(interest));
  }

  close(): void {
    this.#stopPolling();
    this.#socket.close();
  }

  #read(): void {
    let overflowed = false;
    // After an overflow the kernel drops events in silence until the queue is empty, so it has to be emptied.
    for (let count = 0; overflowed || count < EVENTS_PER_TURN; count++) {
      try {
        const size = this.#socket.receive();
        if (size === 0) break;
        if (overflowed) continue;
        this.#socket.reader.messages(size, (type, start, end) => {
          const event = this.#decode(type, start, end);
          if (event) this.#onEvent({ ...event, sender: this.#socket.reader.u32(start - 4) });
        });
      } catch (error) {
        if (!(error instanceof KernelError && error.errno === ERRNO.ENOBUFS)) throw error;
        overflowed = true;
      }
    }
    if (overflowed) this.#onEvent({ kind: 'overflow', sender: 0 });
  }

  #decode(type: number, start: number, end: number): Announcement | undefined {
    const { reader } = this.#socket;
    if (type === RTM_NEWROUTE || type === RTM_DELROUTE) {
      const route = decodeRoute(reader, start, end, this.#links());
      return route && { kind: 'route', deleted: type === RTM_DELROUTE, route };
    }
    if (type === RTM_NEWRULE || type === RTM_DELRULE) {
      const rule = decodeRule(reader, start, end);
      return rule && { kind: 'rule', deleted: type === RTM_DELRULE, rule };
    }
    if (type === RTM_NEWLINK || type === RTM_DELLINK) {
      return { kind: 'link', deleted: type === RTM_DELLINK, link: decodeLink(reader, start, end) };
    }
    if (type === RTM_NEWADDR || type === RTM_DELADDR) {
      return { kind: 'address', deleted: type === RTM_DELADDR, linkIndex: reader.u32(start + 4) };
    }
    if (type !== RTM_NEWNETCONF) return undefined;
    const at = reader.find(start + NETCONF_SIZE, end, NETCONFA_IFINDEX);
    // `all` and `default` have negative indexes.
    const index = at === undefined ? -1 : reader.u32(at + 4) | 0;
    return { kind: 'setting', linkIndex: index < 0 ? undefined : index };
  }
}
