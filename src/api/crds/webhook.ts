/** ValidationWebhook and ConversionWebhook. */
import { DECKHOUSE_API_VERSION } from '../module.ts';
import { conversionWebhookFields, validationWebhookFields } from '../webhook.ts';
import { column, type Column, type CustomKind } from './definition.ts';
import { toOpenApi } from './openapi.ts';
import { READY_COLUMN, statusWith } from './status.ts';

const STATE_COLUMNS: readonly Column[] = [
  READY_COLUMN,
  column('Reason', '.status.conditions[?(@.type=="Ready")].reason', 'The cause in one word.'),
  { ...column('Message', '.status.conditions[?(@.type=="Ready")].message', 'The cause in full.'), priority: 1 },
];

const status = statusWith({
  inForce: {
    description: 'The last generation that worked, with its fields. It serves while a later one is broken.',
    type: 'object',
    'x-kubernetes-preserve-unknown-fields': true,
  },
});

export const VALIDATION_WEBHOOK: CustomKind = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'ValidationWebhook',
  shortNames: ['vwhc'],
  scope: 'Cluster',
  description: 'Python code that allows or refuses requests to the API server.',
  columns: [column('Webhook', '.validationObject.name', 'The name that a refusal shows.'), ...STATE_COLUMNS],
  fields: toOpenApi(validationWebhookFields).properties,
  required: ['validationObject'],
  status,
};

export const CONVERSION_WEBHOOK: CustomKind = {
  apiVersion: DECKHOUSE_API_VERSION,
  kind: 'ConversionWebhook',
  shortNames: ['cwhc'],
  scope: 'Cluster',
  description: 'Python code that converts between the versions of the CustomResourceDefinition of this name.',
  columns: STATE_COLUMNS,
  fields: toOpenApi(conversionWebhookFields).properties,
  status,
};
