/** The parts of a Secret that the router reads. Every other key is dropped unseen. */
import * as z from 'zod';
import { objectMeta } from './fields.ts';

export const TLS_SECRET_TYPE = 'kubernetes.io/tls';

const values = z.object({
  'tls.crt': z.string().optional(),
  'tls.key': z.string().optional(),
  'ca.crt': z.string().optional(),
});

export const secretSchema = z.object({
  apiVersion: z.literal('v1'),
  kind: z.literal('Secret'),
  metadata: objectMeta,
  type: z.string().optional(),
  /** Base64. */
  data: values.optional(),
  stringData: values.optional(),
});

export type Secret = z.infer<typeof secretSchema>;

/** `stringData` comes first, as on an API server. PEM that was put under `data` as it is cannot be base64. */
export function secretValue({ data, stringData }: Secret, key: keyof z.infer<typeof values>): string {
  const encoded = data?.[key] ?? '';
  return stringData?.[key] ?? (encoded.includes('-----') ? encoded : Buffer.from(encoded, 'base64').toString());
}
