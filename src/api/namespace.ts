/** A Namespace, of which the router reads the labels. */
import * as z from 'zod';
import { objectMeta } from './fields.ts';

export const namespaceSchema = z.object({
  apiVersion: z.literal('v1'),
  kind: z.literal('Namespace'),
  metadata: objectMeta,
});

export type Namespace = z.infer<typeof namespaceSchema>;
