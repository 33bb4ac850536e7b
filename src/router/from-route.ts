/** From an OpenShift Route to the route model. */
import type { FieldPath, Problem } from '../api/problem.ts';
import type { Route } from '../api/route.ts';
import { isRequestPath, type Age, type Refusal, type RouteModel } from './model.ts';
import { keyOf, namespaceOf } from './objects.ts';
import type { AdmissionPolicy } from './settings.ts';

const DEFAULT_WEIGHT = 100;
const ROUTER_ANNOTATION = /^(?:haproxy\.)?router\.openshift\.io\//;
const ALLOWLISTS = ['haproxy.router.openshift.io/ip_allowlist', 'haproxy.router.openshift.io/ip_whitelist'];

function effectiveHost({ metadata, spec }: Route, { routerDomain, hostnameTemplate }: AdmissionPolicy): string {
  if (spec.host) return spec.host;
  if (spec.subdomain && routerDomain) return `${spec.subdomain}.${routerDomain}`;
  return hostnameTemplate.replaceAll('${name}', metadata.name).replaceAll('${namespace}', namespaceOf(metadata));
}

function allowlistOf({ metadata }: Route): string | undefined {
  return ALLOWLISTS.find((annotation) => metadata.annotations?.[annotation]);
}

function plainHttp({ spec: { tls } }: Route): RouteModel['http'] {
  if (!tls || (tls.termination === 'edge' && tls.insecureEdgeTerminationPolicy === 'Allow')) return 'forward';
  return tls.insecureEdgeTerminationPolicy === 'Redirect' ? 'block' : 'ignore';
}

export function modelOfRoute(route: Route, age: Age, policy: AdmissionPolicy): RouteModel {
  const { metadata, spec } = route;
  const allowlist = allowlistOf(route);
  return {
    key: keyOf(route),
    namespace: namespaceOf(metadata),
    name: metadata.name,
    age,
    host: effectiveHost(route, policy),
    wildcard: spec.wildcardPolicy === 'Subdomain',
    path: spec.path || '/',
    termination: spec.tls?.termination,
    backends: [spec.to, ...(spec.alternateBackends ?? [])].map(({ name, weight = DEFAULT_WEIGHT }) => ({
      service: name,
      weight,
    })),
    targetPort: spec.port?.targetPort.toString(),
    http: plainHttp(route),
    unservable: allowlist
      ? {
          reason: 'RouteNotAdmitted',
          message: `this router does not enforce ${allowlist}, and will not serve the route to everyone instead`,
          about: 'allowlist',
        }
      : undefined,
  };
}

/** The field that a refusal points at. */
export function refusedField(route: Route, { about }: Refusal): FieldPath {
  switch (about) {
    case 'host':
      return route.spec.host ? ['spec', 'host'] : route.spec.subdomain ? ['spec', 'subdomain'] : ['spec'];
    case 'path':
      return ['spec', 'path'];
    case 'wildcard':
      return ['spec', 'wildcardPolicy'];
    case 'allowlist':
      return ['metadata', 'annotations', allowlistOf(route) ?? ''];
  }
}

/** What the route asks for and does not get. */
export function unservedParts(route: Route): Problem[] {
  const { metadata, spec } = route;
  const problems: Problem[] = [];
  const warn = (path: FieldPath, message: string): void => {
    problems.push({ object: route, path, message: `${keyOf(route)} ${message}` });
  };
  if (spec.tls) {
    const outcome =
      plainHttp(route) === 'forward'
        ? 'it answers over plain HTTP only'
        : 'it gets no traffic. Only edge termination with insecureEdgeTerminationPolicy Allow answers over plain HTTP';
    warn(['spec', 'tls'], `asks for TLS, but TLS is not served: ${outcome}`);
  }
  if (spec.httpHeaders?.actions?.request?.length || spec.httpHeaders?.actions?.response?.length) {
    warn(['spec', 'httpHeaders'], 'has header actions, which this router does not apply');
  }
  if (!isRequestPath(spec.path ?? '')) {
    warn(['spec', 'path'], 'has a path that no request can match: percent-encode spaces, ?, # and all but ASCII');
  }
  for (const annotation of Object.keys(metadata.annotations ?? {})) {
    if (!ROUTER_ANNOTATION.test(annotation) || ALLOWLISTS.includes(annotation)) continue;
    const message = `has the annotation ${JSON.stringify(annotation)}, which this router does not apply`;
    warn(['metadata', 'annotations', annotation], message);
  }
  return problems;
}
