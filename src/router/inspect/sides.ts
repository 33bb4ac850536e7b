/** The two proxies that a request is followed through: the one that runs, and the one that the routes call for. */
import { getMap, listedFile, matchedEntry, serverStatuses } from '../../haproxy/lookups.ts';
import { showCertificate, showCertificateList, type ServerStatus } from '../../haproxy/lookups.ts';
import { parseInfo, showStats } from '../../haproxy/stats.ts';
import { compareAges, type Certificate, type ServedRoute } from '../model.ts';
import type { Instance } from '../proxy/instance.ts';
import { Layout } from '../proxy/layout.ts';
import { DEFAULT_CERTIFICATE, MAPS } from '../proxy/names.ts';
import type { RouterSettings } from '../settings.ts';
import { leafOf, shownLeaf, type Leaf } from './certificate.ts';
import type { Side, Target } from './decision.ts';

/** HAProxy shows a list only whole, and changes wait meanwhile. Of a longer one, the layout names the file. */
const MAX_LISTED = 1000;

function leafIn(layout: Layout, host: string): Leaf | undefined {
  const shown = layout.tlsStore.shownFor(host);
  if (!shown) return undefined;
  const { sha1, particulars } = leafOf(shown.certificate);
  const route = layout.placedAs(shown.routeKey)?.route;
  return { sha1, particulars: { ...particulars, route: route && `${route.namespace}/${route.name}` } };
}

/** HAProxy prints a certificate's names as they are, and one with its prompt in it would pass for two replies. */
function holdsPrompt({ pem }: Certificate): boolean {
  return pem.split(/-----[A-Z ]+-----/).some((block) => Buffer.from(block, 'base64').includes('\n> '));
}

/**
 * Certificates are asked for on the connection that changes them. Beside a change, `show ssl cert` could hold the lock
 * that the change needs, and a list could lose the entry that is being shown.
 */
export function runningSide({ layout, process: { inquiries, runtime } }: Instance): Side {
  const { tlsStore } = layout;
  const held = async (file: string, told: Certificate | undefined, known: Leaf | undefined): Promise<Leaf> => {
    if (told && known && holdsPrompt(told)) return known;
    const [reply = ''] = await runtime.run([showCertificate(file)]);
    const shown = shownLeaf(parseInfo(reply));
    return shown.sha1 === known?.sha1 ? known : shown;
  };
  return {
    layout,
    match: async (map, text) => matchedEntry((await inquiries.run([getMap(map, text)])).join()),
    servers: async (backend) => serverStatuses((await inquiries.send([showStats(['server'], backend)])).join()),
    async listed(list, host) {
      const [listing] = tlsStore.hostCount > MAX_LISTED ? [] : await runtime.run([showCertificateList(list)]);
      const told = tlsStore.shownFor(host);
      const file = listing === undefined ? told?.file : listedFile(listing, host);
      return file === undefined ? undefined : held(file, told?.certificate, leafIn(layout, host));
    },
    defaultLeaf: () => held(DEFAULT_CERTIFICATE, tlsStore.defaultCertificate, leafOf(tlsStore.defaultCertificate)),
  };
}

/** Those that may match, and of the others on the host one of each sort, for their say in its status and certificate. */
function bearingOn(routes: ReadonlyMap<string, ServedRoute>, target: Target): Map<string, ServedRoute> {
  const bearing = new Map<string, ServedRoute>();
  const sorts = new Map<string, [string, ServedRoute]>();
  for (const [key, route] of routes) {
    const { host, path, notFound, termination, presents } = route;
    if (host !== target.host && host !== target.wildcard && host !== '') continue;
    if (target.path.startsWith(path)) bearing.set(key, route);
    const sort = [host, notFound, termination, !presents].join();
    const rival = sorts.get(sort)?.[1].presents;
    const order = rival && presents ? compareAges(presents.age, rival.age) : -1;
    if (order < 0 || (order === 0 && (presents?.certificate.id ?? '') < (rival?.certificate.id ?? '')))
      sorts.set(sort, [key, route]);
  }
  return new Map([...sorts.values(), ...bearing]);
}

/** It is good for this target alone. */
export function declaredSide(
  routes: ReadonlyMap<string, ServedRoute>,
  target: Target,
  settings: RouterSettings,
  defaultCertificate: Certificate,
): Side {
  const layout = new Layout({ settings, branch: 0 }, defaultCertificate, bearingOn(routes, target));
  layout.renderFiles();
  const serversIn = (backend: string): ServerStatus[] =>
    (layout.placedIn(backend)?.route.servers ?? []).map(({ name, address, port, weight }) => {
      return { name, address, port, weight, state: 'unchecked', failure: undefined };
    });
  return {
    layout,
    match: (map, text) =>
      Promise.resolve(layout.mapNamed(map)?.match(text, map === MAPS.sni || map === MAPS.hosts ? 'whole' : 'prefix')),
    servers: (backend) => Promise.resolve(serversIn(backend)),
    listed: (_, host) => Promise.resolve(leafIn(layout, host)),
    defaultLeaf: () => Promise.resolve(leafOf(defaultCertificate)),
  };
}
