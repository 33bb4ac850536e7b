/** What answers the API server's reviews, whether a hook, a resource's Python or the platform itself. */
import * as z from 'zod';
import type { ValidationObject } from '../../api/webhook.ts';
import type { OwnerReference } from '../../kube/kind.ts';
import type { JsonObject } from '../json.ts';

export const admissionAnswer = z.object({
  allowed: z.boolean(),
  message: z.string().nullish(),
  warnings: z.array(z.string()).nullish(),
  /** A JSON Patch, in base64. */
  patch: z.string().nullish(),
});

export type AdmissionAnswer = z.infer<typeof admissionAnswer>;

export const conversionAnswer = z.object({
  convertedObjects: z.array(z.unknown()).nullish(),
  failedMessage: z.string().nullish(),
});

export type ConversionAnswer = z.infer<typeof conversionAnswer>;

export interface Admission {
  readonly type: 'Validating' | 'Mutating';
  readonly spec: ValidationObject;
  /** If it rejects, the webhook's failurePolicy decides. */
  readonly review: (review: JsonObject, signal: AbortSignal) => Promise<AdmissionAnswer>;
}

/** One step between two versions, each without its group. */
export interface Conversion {
  readonly crdName: string;
  readonly from: string;
  readonly to: string;
  readonly convert: (review: JsonObject, signal: AbortSignal) => Promise<ConversionAnswer>;
}

export interface Handlers {
  readonly admissions: readonly Admission[];
  /** The admissions are served, but what is registered of them stays as it is. */
  readonly isStarting?: boolean;
  readonly conversions: readonly Conversion[];
  /** The object that their registration is deleted with. */
  readonly source?: OwnerReference;
}

export const NO_HANDLERS: Handlers = { admissions: [], conversions: [] };

export function bareVersion(apiVersion: string): string {
  return apiVersion.replace(/.*\//, '');
}
