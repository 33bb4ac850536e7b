/** The IngressController. It takes what OpenShift prints, with its empty texts, zeros and nulls. */
import {
  INGRESS_CONTROLLER_API_VERSION,
  ingressControllerSpec,
  ingressControllerStatus,
} from '../ingress-controller.ts';
import type { Column, CustomKind } from './definition.ts';
import { toOpenApi, type OpenApi } from './openapi.ts';
import { HTTP_HEADERS } from './router-headers.ts';
import { statusWith } from './status.ts';

type Keywords = OpenApi & { readonly nullable?: true; readonly 'x-kubernetes-preserve-unknown-fields'?: true };

const ANYTHING: Keywords = { nullable: true, 'x-kubernetes-preserve-unknown-fields': true };

function rule(text: string, message: string): Keywords {
  return { 'x-kubernetes-validations': [{ rule: text, message }] };
}

function portOr(field: string, byDefault: number): string {
  return `(has(self.${field}) && self.${field} != 0 ? self.${field} : ${byDefault})`;
}

const [HTTP, HTTPS] = [portOr('httpPort', 80), portOr('httpsPort', 443)];
const REQUIREMENT = rule(
  "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
  'values must be given with In and NotIn, and only then',
);

/** By path, in which `*` stands for a list's items. */
const KEYWORDS: Readonly<Record<string, Keywords>> = {
  'endpointPublishingStrategy.hostNetwork': rule(
    `${HTTP} != ${HTTPS} && !(${portOr('statsPort', 0)} in [${HTTP}, ${HTTPS}])`,
    'httpPort, httpsPort and statsPort must differ',
  ),
  'endpointPublishingStrategy.loadBalancer.providerParameters': ANYTHING,
  'nodePlacement.nodeSelector.matchExpressions.*': REQUIREMENT,
  'routeSelector.matchExpressions.*': REQUIREMENT,
  'namespaceSelector.matchExpressions.*': REQUIREMENT,
  tlsSecurityProfile: rule(
    "!has(self.type) || self.type != 'Custom' || has(self.custom)",
    'custom must be given when type is Custom',
  ),
  clientTLS: rule(
    "!has(self.clientCertificatePolicy) || self.clientCertificatePolicy == '' || " +
      "(has(self.clientCA) && has(self.clientCA.name) && self.clientCA.name != '')",
    'clientCA.name must be given with a clientCertificatePolicy',
  ),
  'logging.access.destination': rule(
    "self.type != 'Syslog' || has(self.syslog)",
    'syslog must be given when type is Syslog',
  ),
  'httpHeaders.actions': HTTP_HEADERS.properties?.actions ?? {},
  'tuningOptions.maxConnections': rule(
    'self in [-1, 0] || (self >= 2000 && self <= 2000000)',
    'must be from 2000 to 2000000, or -1',
  ),
  'tuningOptions.headerBufferBytes': rule('self == 0 || self >= 16384', 'must be at least 16384'),
  'tuningOptions.headerBufferMaxRewriteBytes': rule('self == 0 || self >= 4096', 'must be at least 4096'),
  unsupportedConfigOverrides: ANYTHING,
};

function withKeywords(schema: OpenApi, path: readonly string[] = []): OpenApi {
  const { properties, items, ...rest } = schema;
  const fields = Object.entries(properties ?? {}).map(
    ([name, field]) => [name, withKeywords(field, [...path, name])] as const,
  );
  return {
    ...rest,
    // The server drops an empty map, and kubectl would then see a change at each apply.
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(items && { items: withKeywords(items, [...path, '*']) }),
    ...KEYWORDS[path.join('.')],
  };
}

function column(name: string, jsonPath: string, description: string, more?: Partial<Column>): Column {
  return { name, type: 'string', jsonPath, description, ...more };
}

const condition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;

export const INGRESS_CONTROLLER: CustomKind = {
  apiVersion: INGRESS_CONTROLLER_API_VERSION,
  kind: 'IngressController',
  scope: 'Namespaced',
  description: 'A shard of routers. Only those in the namespace openshift-ingress-operator count.',
  columns: [
    column('Domain', '.status.domain', 'The domain in force.'),
    column('Strategy', '.status.endpointPublishingStrategy.type', 'How clients reach the routers.'),
    column('Routers', '.status.availableReplicas', 'The routers that are available.', { type: 'integer' }),
    column('Available', condition('Available', 'status'), 'Whether it serves.'),
    column('Degraded', condition('Degraded', 'status'), 'Whether it needs attention.'),
    column('Uplink', String.raw`.metadata.annotations.fairlead\.io/uplink`, 'The one it asks for.', { priority: 1 }),
    column('Message', condition('Degraded', 'message'), 'Why it is degraded.', { priority: 1 }),
  ],
  spec: withKeywords(toOpenApi(ingressControllerSpec.describe('The routers, and what they serve.'))),
  specIsOptional: true,
  status: statusWith(withKeywords(toOpenApi(ingressControllerStatus)).properties ?? {}),
  scale: {
    specReplicasPath: '.spec.replicas',
    statusReplicasPath: '.status.availableReplicas',
    labelSelectorPath: '.status.selector',
  },
};
