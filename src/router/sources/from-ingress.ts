/** From an Ingress to the route model: one route for each host and path, and each fails alone. */
import { quote } from '../../api/fields.ts';
import type { Ingress } from '../../api/ingress.ts';
import { DESTINATION_CA_ANNOTATION } from '../../api/references.ts';
import type { Certificate, Refusal, RouteModel, RouteTrust } from '../model.ts';
import { namespaceOf } from '../objects.ts';
import { readAnnotations, type Wishes } from './annotations.ts';
import { placesOf, remarksOnPlaces, tlsEntries, type Place } from './ingress-places.ts';
import { NONE, type Context, type Origin, type SourceReading } from './reading.ts';
import { authorityInSecret, certificateInSecret, NO_TLS, tlsOf, trustOf, type RouteTls } from './tls.ts';
import { trafficOf } from './traffic.ts';

type Security = RouteTls & Pick<RouteModel, 'termination' | 'http'>;

const PLAIN: Security = { ...NO_TLS, termination: undefined, http: 'forward' };
const ACME_CHALLENGE = /^\/\.well-known\/acme-challenge\/[-\w]+$/;

function trustOfIngress({ metadata }: Ingress, wishes: Wishes, { keyring }: Context): RouteTrust | Refusal {
  const name = metadata.annotations?.[DESTINATION_CA_ANNOTATION]?.trim();
  const own = name ? authorityInSecret(keyring, { namespace: namespaceOf(metadata), name }) : undefined;
  return trustOf(keyring, own, wishes.serverName, `name a Secret in the annotation ${DESTINATION_CA_ANNOTATION}`);
}

/** Tells how each host of the Ingress is secured. */
function securityByHost(ingress: Ingress, wishes: Wishes, context: Context): (host: string) => Security {
  const entryFor = tlsEntries(ingress);
  const namespace = namespaceOf(ingress.metadata);
  const trust = wishes.termination === 'reencrypt' ? trustOfIngress(ingress, wishes, context) : undefined;
  const certificates = new Map<string, Certificate | Refusal>();
  return (host) => {
    const entry = entryFor(host);
    const termination = wishes.termination ?? (entry && 'edge');
    if (!termination) return PLAIN;
    // With no host there is no name to show a certificate for.
    const name = host && termination !== 'passthrough' ? entry?.secretName : undefined;
    if (name && !certificates.has(name))
      certificates.set(name, certificateInSecret(context.keyring, { namespace, name }));
    return { ...tlsOf(name ? certificates.get(name) : undefined, trust), termination, http: 'redirect' };
  };
}

/** An HTTP-01 challenge is asked for over plain HTTP, of a plain pod, and before the certificate exists. */
function forChallenge(security: Security): Security {
  return security.termination === 'edge' && !security.refusal ? { ...security, http: 'forward' } : PLAIN;
}

function refusalOfPlace({ host, path, match, backend }: Place, { termination }: Security): Refusal | undefined {
  const refused = (about: Refusal['about'], message: string): Refusal => ({
    reason: 'RouteNotAdmitted',
    about,
    message,
  });
  if (!path.startsWith('/')) return refused('path', `its path must start with /, not be ${quote(path)}`);
  if (!backend.service) {
    const found = backend.resource === undefined ? 'has no service' : 'is a resource';
    return refused('spec', `its backend ${found}, and only a Service can take traffic`);
  }
  if (termination !== 'passthrough') return undefined;
  if (host === '')
    return refused('host', 'passthrough needs a host, since the router sees only the name in the handshake');
  if (path === '/' && match !== 'exact') return undefined;
  return refused('path', 'passthrough takes only the prefix /, since the router does not see the path');
}

/** `Ingress shop/web (exact shop.example.com/cart)`. */
function keyOfPlace(source: string, { host, path, match }: Place): string {
  const place = match === 'fallback' ? `default backend${host && ` of ${host}`}` : `${match} ${host}${path}`;
  return `${source} (${JSON.stringify(place).slice(1, -1)})`;
}

export function readIngress(ingress: Ingress, { key: source, age }: Origin, context: Context): SourceReading {
  const { metadata } = ingress;
  const namespace = namespaceOf(metadata);
  const places = placesOf(ingress);
  const remarks = remarksOnPlaces(ingress, places);
  const wishes = readAnnotations('Ingress', metadata.annotations, remarks);
  const securityOf = securityByHost(ingress, wishes, context);
  const routes = new Map<string, RouteModel>();

  for (const place of places) {
    const { host, path, match, field } = place;
    const key = keyOfPlace(source, place);
    if (routes.has(key)) {
      const message = `has the path ${quote(host + path)} more than once, and the first gets the traffic`;
      remarks.push({ path: [...field, 'path'], reason: 'DuplicatePath', message });
      continue;
    }
    const challenge = ACME_CHALLENGE.test(path);
    const security = challenge ? forChallenge(securityOf(host)) : securityOf(host);
    const { termination, http } = security;
    const passthroughFallback = termination === 'passthrough' && match === 'fallback';
    // The prefix / leaves nothing to fall back on, and passthrough cannot share its host.
    if (passthroughFallback && routes.has(keyOfPlace(source, { ...place, match: 'prefix' }))) continue;

    const { name: service = '', port } = place.backend.service ?? {};
    const servicePort = port?.name || (port?.number ?? 0);
    const backends = [{ service, weight: 1 }];
    // A cookie goes to every path of its host, so each backend needs one of its own.
    const identity = `${namespace}:${metadata.name}:${service}:${servicePort}`;
    const basis = { termination, http, backends, identity, requestHeaders: NONE, responseHeaders: NONE };
    const wildcard = host.startsWith('*.');
    routes.set(key, {
      key,
      source,
      field,
      namespace,
      name: metadata.name,
      age,
      host: wildcard ? `wildcard${host.slice(1)}` : host,
      wildcard,
      path,
      match: passthroughFallback ? 'prefix' : match,
      termination,
      http,
      notFound: true,
      backends,
      targetPort: undefined,
      servicePort,
      traffic: trafficOf(basis, challenge ? { ...wishes, rewrite: undefined } : wishes, context.defaults),
      certificate: security.certificate,
      trust: security.trust,
      refusal: refusalOfPlace(place, security) ?? security.refusal,
    });
  }
  return { routes: [...routes.values()], remarks: remarks.length > 0 ? remarks : NONE };
}
