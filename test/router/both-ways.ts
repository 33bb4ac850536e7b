/** For the annotations that apply to passthrough routes too: the same test over HTTP and over passthrough. */
import { certificate, type Pair } from '../lab/pki.ts';
import { route, tls } from './manifests.ts';
import { newSite } from './site.ts';

export const WAYS = ['HTTP', 'passthrough'];

let podCertificate: Pair | undefined;

export async function siteOver(way: string, proxy?: string) {
  const site = await newSite(proxy);
  const through = way === 'passthrough';
  const options = through ? { tls: (podCertificate ??= certificate('pod')) } : {};
  return {
    site,
    client: through ? site.https : site.client,
    pods: (...names: string[]) => Promise.all(names.map((name) => site.pod(name, options))),
    /** A route for `NAME.test`, by default to the Service `web`. */
    annotated: (name: string, annotations: object = {}, spec: object = {}) =>
      route(name, `${name}.test`, 'web', { ...(through && tls('passthrough')), ...spec }, annotations),
  };
}
