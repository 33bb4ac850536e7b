/** ValidationWebhook and ConversionWebhook. Their fields are at the top: they have no spec. */
import * as z from 'zod';
import { matching } from './fields.ts';
import { labelSelector, maybe } from './ingress-publishing.ts';

const texts = z.array(z.string());
const LABEL = '[a-z0-9]([-a-z0-9]*[a-z0-9])?';

const rule = z.object({
  apiGroups: maybe(texts, 'The core group is "", and * is every group.'),
  apiVersions: maybe(texts, 'Such as v1, or *.'),
  operations: maybe(z.array(z.enum(['CREATE', 'UPDATE', 'DELETE', 'CONNECT', '*'])), 'What is done to the object.'),
  resources: maybe(texts, 'Plural names, such as pods or pods/exec, or *.'),
  scope: maybe(z.enum(['Cluster', 'Namespaced', '*']), 'Default: *.'),
});

const matchCondition = z.object({
  name: z.string().describe('Names the condition in errors.'),
  expression: z.string().describe('CEL, with object, oldObject, request and authorizer.'),
});

const includeSnapshotsFrom = maybe(texts, 'The names of the snapshots that the handler gets.');

/** Also a hook's kubernetesValidating and kubernetesMutating. */
export const validationObject = z.object({
  name: matching(new RegExp(`^${LABEL}(\\.${LABEL}){2,}$`), 'three or more lower-case parts with dots between them')
    .max(253)
    .describe('The name that a refusal shows: three or more parts, such as names.policy.example.com.'),
  rules: maybe(z.array(rule), 'The requests to review.'),
  failurePolicy: maybe(z.enum(['Fail', 'Ignore']), 'What happens if the handler gives no answer. Default: Fail.'),
  sideEffects: maybe(z.enum(['None', 'NoneOnDryRun']), 'What the handler changes by itself. Default: None.'),
  timeoutSeconds: maybe(z.int().min(1).max(30), 'How long the API server waits. Default: 10.'),
  labelSelector: maybe(labelSelector, 'Only objects with these labels.'),
  namespace: maybe(
    z.object({ labelSelector: maybe(labelSelector, 'The labels of the namespace.') }),
    'Only objects in these namespaces.',
  ),
  matchConditions: maybe(z.array(matchCondition), 'Only requests for which all of these hold.'),
  group: maybe(z.string(), 'The handler gets the snapshots of this group.'),
  includeSnapshotsFrom,
});

export type ValidationObject = z.infer<typeof validationObject>;

const nameSelector = maybe(z.object({ matchNames: texts.describe('Any of these.') }), 'Only these names.');
const NO_EFFECT = 'Accepted, with no effect: it is for hooks.';

const fieldRequirement = z.object({
  field: z.string().describe('Such as status.phase.'),
  operator: z.string().describe('Equals or NotEquals.'),
  value: maybe(z.string(), 'What the field is compared with.'),
});

const watched = z.object({
  kind: z.string().describe('A kind, its plural or its short name.'),
  apiVersion: maybe(z.string(), "Default: the kind's preferred version."),
  nameSelector,
  labelSelector: maybe(labelSelector, 'Only objects with these labels.'),
  fieldSelector: maybe(
    z.object({ matchExpressions: z.array(fieldRequirement).describe('Requirements that must all hold.') }),
    'Only objects with these fields.',
  ),
  namespace: maybe(
    z.object({ nameSelector, labelSelector: maybe(labelSelector, 'The labels of the namespace.') }),
    'Only objects in these namespaces.',
  ),
  jqFilter: maybe(z.string(), "Makes each object's filterResult."),
  keepFullObjectsInMemory: maybe(z.boolean(), 'If false, the snapshot has only each filterResult. Default: true.'),
  group: maybe(z.string(), 'The group that the snapshot belongs to.'),
  name: maybe(z.string(), NO_EFFECT),
  allowFailure: maybe(z.boolean(), NO_EFFECT),
  executeHookOnEvent: maybe(texts, NO_EFFECT),
  executeHookOnSynchronization: maybe(z.boolean(), NO_EFFECT),
  includeSnapshotsFrom: maybe(texts, NO_EFFECT),
  mode: maybe(z.string(), NO_EFFECT),
  queue: maybe(z.string(), NO_EFFECT),
  resynchronizationPeriod: maybe(z.string(), NO_EFFECT),
  waitForSynchronization: maybe(z.string(), NO_EFFECT),
  watchEvent: maybe(texts, NO_EFFECT),
});

const contextEntry = z.object({
  name: z.string().describe("The snapshot's name."),
  kubernetes: maybe(watched, 'The objects that it holds.'),
});

export type ContextEntry = z.infer<typeof contextEntry>;

const context = maybe(
  z.array(contextEntry),
  "Live lists of the cluster's objects, which the handler gets as snapshots.",
);

export const validationWebhookFields = z.object({
  validationObject: validationObject.describe('Which requests are reviewed.'),
  context,
  handler: maybe(
    z.object({
      python: maybe(z.string(), 'A module that defines validate(ctx), which returns (message or None, allowed).'),
      cel: maybe(z.string(), 'Accepted, with no effect.'),
    }),
    'The code that decides.',
  ),
});

const conversion = z.object({
  from: z.string().describe('A version of the CRD, such as v1alpha1.'),
  to: z.string().describe('The version that the handler makes of it.'),
  includeSnapshotsFrom,
  handler: z
    .object({
      python: maybe(z.string(), 'Defines the method FROM_to_TO(self, o), which returns (error or None, object).'),
    })
    .describe('The code that converts.'),
});

export const conversionWebhookFields = z.object({
  conversions: maybe(z.array(conversion), 'Single steps, which are chained where no step leads straight there.'),
  context,
});
