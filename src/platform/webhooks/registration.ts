/** What tells the API server of an owner's handlers. Pure. */
import { anyKind, type AnyObject } from '../../kube/discovery.ts';
import type { Kind } from '../../kube/kind.ts';
import { checksum, type JsonObject } from '../json.ts';
import type { Admission, Handlers } from './handlers.ts';

/** Its value is the name of the server. */
export const SERVER_LABEL = 'fairlead.io/webhook-server';
export const OWNER_ANNOTATION = 'fairlead.io/webhook-owner';
export const DEFAULT_TIMEOUT_SECONDS = 10;
const MAX_NAME = 253;

export interface Server {
  readonly name: string;
  readonly clientConfig: (path: string) => JsonObject;
}

/** A webhook with no handler behind it could otherwise keep the handler's pod from starting, or itself from going. */
const ESCAPE = {
  name: 'fairlead.io/keep-repairable',
  expression: [
    "!(request.resource.group == 'deckhouse.io' && request.resource.resource in ['validationwebhooks', 'conversionwebhooks'] &&",
    "(request.operation == 'DELETE' || has(request.subResource) && request.subResource == 'status')) &&",
    "!(has(request.namespace) && request.namespace == 'd8-system' && request.resource.resource in ['pods', 'leases'])",
  ].join(' '),
};

export function configurationKind(type: Admission['type']): Kind<AnyObject> {
  const kind = `${type}WebhookConfiguration`;
  return anyKind('admissionregistration.k8s.io/v1', kind, `${kind.toLowerCase()}s`, false);
}

export function admissionPath(owner: string, { type, spec }: Admission): string {
  return `/${type.toLowerCase()}/${owner}/${spec.name}`;
}

export function conversionPath(crdName: string): string {
  return `/conversion/${crdName}`;
}

export function configurationName(server: string, owner: string): string {
  const name = `${owner}.${server}.fairlead.io`;
  return name.length > MAX_NAME ? configurationName(server, checksum(owner)) : name;
}

/** A ValidatingWebhookConfiguration or a mutating one. Undefined if the owner has no such webhooks. */
export function configurationOf(
  server: Server,
  owner: string,
  { admissions, source }: Handlers,
  type: Admission['type'],
): JsonObject | undefined {
  const webhooks = admissions
    .filter((admission) => admission.type === type)
    .map((admission) => {
      const { name, rules, failurePolicy, sideEffects, timeoutSeconds, matchConditions = [] } = admission.spec;
      return {
        name,
        admissionReviewVersions: ['v1'],
        clientConfig: server.clientConfig(admissionPath(owner, admission)),
        rules,
        failurePolicy: failurePolicy ?? 'Fail',
        sideEffects: sideEffects ?? 'None',
        timeoutSeconds: timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS,
        objectSelector: admission.spec.labelSelector,
        namespaceSelector: admission.spec.namespace?.labelSelector,
        matchConditions: [ESCAPE, ...matchConditions],
      };
    });
  // Without the checksum, a field that has been taken out would pass for one of the API server's defaults.
  const annotations = { [OWNER_ANNOTATION]: owner, 'fairlead.io/checksum': checksum(webhooks) };
  const metadata = { labels: { [SERVER_LABEL]: server.name }, annotations, ownerReferences: source && [source] };
  return webhooks.length > 0 ? { metadata, webhooks } : undefined;
}

/** A merge patch for a CRD. With no owner, it undoes that. */
export function conversionPatch(server: Server, crdName: string, owner?: string): JsonObject {
  const clientConfig = { url: null, service: null, ...server.clientConfig(conversionPath(crdName)) };
  const webhook = owner === undefined ? null : { conversionReviewVersions: ['v1'], clientConfig };
  return {
    metadata: {
      labels: { [SERVER_LABEL]: webhook && server.name },
      annotations: { [OWNER_ANNOTATION]: owner ?? null },
    },
    spec: { conversion: { strategy: webhook ? 'Webhook' : 'None', webhook } },
  };
}
