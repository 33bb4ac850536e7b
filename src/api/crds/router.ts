/**
 * OpenShift's Route, for clusters that lack it. The schema is written out, since the server must take empty text for an
 * unset field, as Go clients send it. A test holds it to the zod schema.
 */
import type { CustomKind } from './definition.ts';
import type { CelRule, OpenApi } from './openapi.ts';
import { HTTP_HEADERS } from './router-headers.ts';

const LABEL = '[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?';
const DNS_NAME: OpenApi = { maxLength: 253, pattern: `^(${LABEL}(\\.${LABEL})*)?$` };

function text(description: string, more?: OpenApi): OpenApi {
  return { description, type: 'string', ...more };
}

function isSet(field: string): string {
  return `(has(self.${field}) && self.${field} != '')`;
}

function isOneOf(field: string, ...words: string[]): string {
  return `(${words.map((word) => `self.${field} == '${word}'`).join(' || ')})`;
}

function notWithPassthrough(field: string, given: string): CelRule {
  return {
    rule: `!has(self.tls) || !${isOneOf('tls.termination', 'passthrough', 'Passthrough')} || !${given}`,
    message: `${field} must be left out with passthrough termination, where the router does not decrypt`,
  };
}

function hasActions(list: string): string {
  const actions = 'self.httpHeaders.actions';
  return `(has(self.httpHeaders) && has(${actions}) && has(${actions}.${list}) && size(${actions}.${list}) > 0)`;
}

const backend: OpenApi = {
  type: 'object',
  required: ['name'],
  properties: {
    kind: text('Service is the only kind.', { enum: ['Service', ''], default: 'Service' }),
    name: text("A Service in the route's namespace.", { minLength: 1 }),
    weight: {
      description: "The Service's share of requests, against the other weights. 0 keeps only clients with a cookie.",
      type: 'integer',
      format: 'int32',
      minimum: 0,
      maximum: 256,
      default: 100,
    },
  },
};

const tls: OpenApi = {
  description: 'Serves the route over TLS.',
  type: 'object',
  required: ['termination'],
  properties: {
    termination: text('edge speaks plain HTTP to the pod, reencrypt TLS, and passthrough does not decrypt.', {
      // OpenShift takes the capitalised words too.
      enum: ['edge', 'reencrypt', 'passthrough', 'Edge', 'Reencrypt', 'Passthrough'],
    }),
    insecureEdgeTerminationPolicy: text('What plain HTTP gets: no route (None), a redirect, or the route (Allow).', {
      enum: ['None', 'Redirect', 'Allow', ''],
    }),
    certificate: text("The certificate, in PEM. Without one, the router's default is shown."),
    key: text("The certificate's private key, in PEM."),
    caCertificate: text("The rest of the certificate's chain, in PEM."),
    destinationCACertificate: text("The authority that the pods' certificates must come from, in PEM."),
    externalCertificate: {
      description: 'Takes the certificate and key from a Secret, and follows it.',
      type: 'object',
      properties: { name: text("A kubernetes.io/tls Secret in the route's namespace.") },
    },
  },
  'x-kubernetes-validations': [
    {
      rule: `!${isSet('destinationCACertificate')} || ${isOneOf('termination', 'reencrypt', 'Reencrypt')}`,
      message: 'destinationCACertificate must be left out unless termination is reencrypt',
    },
    {
      rule: `!(has(self.externalCertificate) && ${isSet('externalCertificate.name')} && ${isSet('certificate')})`,
      message: 'externalCertificate must be left out when certificate is given',
    },
  ],
};

const spec: OpenApi = {
  description: 'Which requests go to which Services.',
  type: 'object',
  required: ['to'],
  properties: {
    host: text('A DNS name in lower case. Without one, each router makes its own.', DNS_NAME),
    subdomain: text("With no host, the host is this name under each router's domain.", DNS_NAME),
    path: text('A literal prefix of whole path segments.', { pattern: '^(/|$)' }),
    to: { description: 'The Service that gets the requests.', ...backend },
    alternateBackends: { description: 'More Services to share them.', type: 'array', maxItems: 3, items: backend },
    port: {
      description: 'Picks one port of the endpoints.',
      type: 'object',
      required: ['targetPort'],
      properties: {
        targetPort: {
          description: "The name or number of the pods' port, and never the number of the Service's.",
          'x-kubernetes-int-or-string': true,
          minimum: 1,
          maximum: 65_535,
          minLength: 1,
        },
      },
    },
    wildcardPolicy: text('Subdomain also serves every host beside this one. It cannot be changed.', {
      enum: ['None', 'Subdomain', ''],
      default: 'None',
      'x-kubernetes-validations': [
        { rule: "(self == 'Subdomain') == (oldSelf == 'Subdomain')", message: 'wildcardPolicy is immutable' },
      ],
    }),
    tls,
    httpHeaders: HTTP_HEADERS,
  },
  'x-kubernetes-validations': [
    {
      rule: `!has(self.wildcardPolicy) || self.wildcardPolicy != 'Subdomain' || ${isSet('host')}`,
      message: 'wildcardPolicy must be None when the route has no host',
    },
    ...['path', 'tls.certificate', 'tls.key', 'tls.caCertificate'].map((field) =>
      notWithPassthrough(field, isSet(field)),
    ),
    notWithPassthrough(
      'tls.externalCertificate',
      `(has(self.tls.externalCertificate) && ${isSet('tls.externalCertificate.name')})`,
    ),
    notWithPassthrough('httpHeaders', `(${hasActions('request')} || ${hasActions('response')})`),
    notWithPassthrough(
      'the insecure policy Allow',
      "(has(self.tls.insecureEdgeTerminationPolicy) && self.tls.insecureEdgeTerminationPolicy == 'Allow')",
    ),
  ],
};

const condition: OpenApi = {
  type: 'object',
  required: ['type', 'status'],
  properties: {
    type: text('What the condition is about. Fairlead writes Admitted.'),
    status: text('True or False.'),
    reason: text('The cause of a refusal in one word, such as HostAlreadyClaimed.'),
    message: text('The cause in full.'),
    lastTransitionTime: text('When status last changed.', { format: 'date-time' }),
  },
};

const routerEntry: OpenApi = {
  type: 'object',
  properties: {
    routerName: text("The router's name, which its replicas share."),
    host: text('The host that the route has on this router.'),
    wildcardPolicy: text('The wildcard policy that it has there.'),
    routerCanonicalHostname: text("The router's own DNS name, for a CNAME record to point at."),
    conditions: { description: 'Whether the router serves the route.', type: 'array', items: condition },
  },
};

const ADMITTED = '.status.ingress[0].conditions[?(@.type=="Admitted")]';

export const ROUTE: CustomKind = {
  apiVersion: 'route.openshift.io/v1',
  kind: 'Route',
  scope: 'Namespaced',
  description: 'Sends the requests for a host and path to Services.',
  columns: [
    { name: 'Host', type: 'string', jsonPath: '.status.ingress[0].host', description: 'On the first router.' },
    { name: 'Path', type: 'string', jsonPath: '.spec.path', description: 'The prefix that it serves.' },
    { name: 'Admitted', type: 'string', jsonPath: `${ADMITTED}.status`, description: 'By the first router.' },
    { name: 'Service', type: 'string', jsonPath: '.spec.to.name', description: 'The first backend.' },
    { name: 'TLS', type: 'string', jsonPath: '.spec.tls.termination', description: 'Where TLS ends.' },
    { name: 'Reason', type: 'string', jsonPath: `${ADMITTED}.reason`, description: 'Why it is refused.', priority: 1 },
  ],
  spec,
  status: {
    description: 'What the routers made of it.',
    type: 'object',
    properties: {
      ingress: { description: 'One entry for each router that selects it.', type: 'array', items: routerEntry },
    },
  },
};
