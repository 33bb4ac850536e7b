/** From an OpenShift Route to the route model. */
import type { ObjectMeta } from '../../api/fields.ts';
import { isFramingHeader, type Route } from '../../api/route.ts';
import { covers } from '../admission.ts';
import type { Certificate, Refusal, RouteModel } from '../model.ts';
import { namespaceOf, type MalformedRoute } from '../objects.ts';
import type { AdmissionPolicy, HeaderAction } from '../settings.ts';
import { readAnnotations } from './annotations.ts';
import { NONE, type Context, type Origin, type Remark, type SourceReading } from './reading.ts';
import { certificateInSecret, NO_TLS, orRefusal, tlsOf, tlsRefusal, trustOf, type RouteTls } from './tls.ts';
import { trafficOf } from './traffic.ts';

export const DEFAULT_WEIGHT = 100;
const SPEC = ['spec'];
const HTTP = { Allow: 'forward', Redirect: 'redirect', None: 'ignore' } as const;

const NO_HOST: Refusal = {
  reason: 'NoHostValue',
  about: 'host',
  message: 'it has no host; give it one, or a subdomain with --router-domain, or set --hostname-template',
};

export function effectiveHost(
  metadata: ObjectMeta,
  { host, subdomain }: Route['spec'],
  policy: AdmissionPolicy,
): string {
  const { routerDomain, hostnameTemplate, overrideHostname, overrideDomains } = policy;
  const own = host || (subdomain && routerDomain ? `${subdomain}.${routerDomain}` : '');
  const overridden = overrideHostname || overrideDomains.some((domain) => covers(domain, own));
  if (!hostnameTemplate || (own && !overridden)) return own;
  return hostnameTemplate.replaceAll('${name}', metadata.name).replaceAll('${namespace}', namespaceOf(metadata));
}

function certificateOf(
  route: Route,
  { keyring, policy }: Context,
  remarks: Remark[],
): Certificate | Refusal | undefined {
  const { certificate, key, caCertificate, externalCertificate } = route.spec.tls ?? {};
  const name = externalCertificate?.name;
  if (name && policy.allowExternalCertificates) {
    return certificateInSecret(keyring, { namespace: namespaceOf(route.metadata), name }, caCertificate);
  }
  if (name) {
    const message = 'gets the default certificate, since --allow-external-certificates is off';
    remarks.push({ path: ['spec', 'tls', 'externalCertificate'], reason: 'ExternalCertificateIgnored', message });
    return undefined;
  }
  if (certificate?.trim()) return orRefusal(keyring.certificate({ certificate, key, caCertificate }), 'spec.tls');
  if (!policy.extendedValidation) return undefined;
  if (key?.trim()) return tlsRefusal('in spec.tls, there is a key but no certificate');
  const unusedCa = caCertificate?.trim() ? orRefusal(keyring.authority(caCertificate), 'spec.tls') : undefined;
  return unusedCa && 'reason' in unusedCa ? unusedCa : undefined;
}

function tlsOfRoute(route: Route, serverName: string | undefined, context: Context, remarks: Remark[]): RouteTls {
  const { tls } = route.spec;
  if (!tls || tls.termination === 'passthrough') return NO_TLS;
  const certificate = certificateOf(route, context, remarks);
  if (tls.termination === 'edge') return tlsOf(certificate, undefined);
  const { keyring } = context;
  const [field, text] = ['spec.tls.destinationCACertificate', tls.destinationCACertificate];
  const own = text?.trim() ? orRefusal(keyring.authority(text), field) : undefined;
  return tlsOf(certificate, trustOf(keyring, own, serverName, `set ${field}`));
}

function headerActionsOf(
  { spec }: Route,
  direction: 'request' | 'response',
  remarks: Remark[],
): readonly HeaderAction[] {
  const actions = spec.httpHeaders?.actions?.[direction];
  if (!actions?.length) return NONE;
  return actions.flatMap(({ name, action }, index) => {
    if (!isFramingHeader(name)) return { name, value: action.set?.value };
    remarks.push({
      path: ['spec', 'httpHeaders', 'actions', direction, index, 'name'],
      reason: 'HeaderActionIgnored',
      message: `has a ${direction} action on ${name}, which is ignored: it could corrupt a connection that clients share`,
    });
    return [];
  });
}

/** A stand-in with enough of a Route to be refused under its host. */
function wellFormed({ metadata, host }: MalformedRoute): Route {
  return { apiVersion: 'route.openshift.io/v1', kind: 'Route', metadata, spec: { host, to: { name: '' } } };
}

export function readRoute(object: Route | MalformedRoute, { key, age }: Origin, context: Context): SourceReading {
  const route = 'malformed' in object ? wellFormed(object) : object;
  const { metadata, spec } = route;
  const remarks: Remark[] = [];
  const wishes = readAnnotations('Route', metadata.annotations, remarks);
  const namespace = namespaceOf(metadata);
  const host = effectiveHost(metadata, spec, context.policy);
  const termination = spec.tls?.termination;
  const http = spec.tls ? HTTP[spec.tls.insecureEdgeTerminationPolicy ?? 'None'] : 'forward';
  const backends = [spec.to, ...(spec.alternateBackends ?? NONE)].map(({ name, weight = DEFAULT_WEIGHT }) => ({
    service: name,
    weight,
  }));
  const basis = {
    termination,
    http,
    backends,
    identity: `${namespace}:${metadata.name}`,
    requestHeaders: headerActionsOf(route, 'request', remarks),
    responseHeaders: headerActionsOf(route, 'response', remarks),
  };
  const { certificate, trust, refusal } = tlsOfRoute(route, wishes.serverName, context, remarks);
  const malformed: Refusal | undefined =
    'malformed' in object
      ? { reason: 'ExtendedValidationFailed', about: 'spec', message: object.malformed }
      : undefined;
  const model: RouteModel = {
    key,
    source: key,
    field: SPEC,
    namespace,
    name: metadata.name,
    age,
    host,
    wildcard: spec.wildcardPolicy === 'Subdomain',
    path: spec.path || '/',
    match: 'prefix',
    termination,
    http,
    notFound: false,
    backends,
    targetPort: spec.port?.targetPort.toString(),
    servicePort: undefined,
    traffic: trafficOf(basis, wishes, context.defaults),
    certificate,
    trust,
    refusal: malformed ?? (host === '' ? NO_HOST : refusal),
  };
  return { routes: [model], remarks: remarks.length > 0 ? remarks : NONE };
}
