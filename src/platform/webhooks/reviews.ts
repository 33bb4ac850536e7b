/** From the API server's reviews to their responses. */
import * as z from 'zod';
import { messageOf } from '../../telemetry/errors.ts';
import { valueAt, type JsonObject } from '../json.ts';
import { bareVersion, type Admission, type Conversion } from './handlers.ts';

const envelope = { apiVersion: z.string(), kind: z.string() };
const admissionReview = z.looseObject({ ...envelope, request: z.looseObject({ uid: z.string() }) });
const conversionReview = z.looseObject({
  ...envelope,
  request: z.looseObject({ uid: z.string(), desiredAPIVersion: z.string(), objects: z.array(z.unknown()) }),
});

/** It rejects if the handler does. */
export async function answerAdmission(
  { type, review }: Admission,
  body: unknown,
  signal: AbortSignal,
): Promise<object> {
  const asked = admissionReview.parse(body);
  const { allowed, message, warnings, patch } = await review(asked, signal);
  const response = {
    uid: asked.request.uid,
    allowed,
    // The API server drops a warning that has a control character.
    warnings: [...(warnings ?? []), ...(allowed && message ? [message] : [])].map((each) => each.replace(/\s+/g, ' ')),
    ...(!allowed && { status: { code: 403, message: message ?? undefined } }),
    ...(allowed && patch && type === 'Mutating' && { patch, patchType: 'JSONPatch' }),
  };
  return { apiVersion: asked.apiVersion, kind: asked.kind, response };
}

/** The fewest steps from one version to another, or undefined if none lead there. */
export function chainOf<Step extends Pick<Conversion, 'from' | 'to'>>(
  steps: readonly Step[],
  from: string,
  to: string,
): Step[] | undefined {
  const chains = new Map<string, Step[]>([[from, []]]);
  for (const [version, chain] of chains)
    for (const step of steps) if (step.from === version && !chains.has(step.to)) chains.set(step.to, [...chain, step]);
  return chains.get(to);
}

async function convertAll(
  steps: readonly Conversion[],
  review: z.infer<typeof conversionReview>,
  signal: AbortSignal,
): Promise<unknown[]> {
  const { objects, desiredAPIVersion } = review.request;
  const versions = objects.map((object) => bareVersion(String(valueAt(object, 'apiVersion'))));
  const results = [...objects];
  for (const version of new Set(versions)) {
    const chain = chainOf(steps, version, bareVersion(desiredAPIVersion));
    if (!chain) throw new Error(`no conversions lead from ${version} to ${bareVersion(desiredAPIVersion)}`);
    let batch = objects.filter((_, index) => versions[index] === version);
    for (const { from, to, convert } of chain) {
      const request: JsonObject = {
        ...review.request,
        desiredAPIVersion: desiredAPIVersion.replace(/[^/]*$/, to),
        objects: batch,
      };
      const { convertedObjects, failedMessage } = await convert({ ...review, request }, signal);
      if (failedMessage || !convertedObjects) throw new Error(failedMessage || `${from} to ${to} gave no objects`);
      if (convertedObjects.length !== batch.length)
        throw new Error(`${from} to ${to} gave ${convertedObjects.length} objects for ${batch.length}`);
      batch = convertedObjects;
    }
    let next = 0;
    for (const [index, each] of versions.entries()) if (each === version) results[index] = batch[next++];
  }
  return results;
}

/** A list may hold objects that were stored in several versions. */
export async function answerConversion(
  steps: readonly Conversion[],
  body: unknown,
  signal: AbortSignal,
): Promise<object> {
  const review = conversionReview.parse(body);
  const outcome = await convertAll(steps, review, signal).then(
    (convertedObjects) => ({ result: { status: 'Success' }, convertedObjects }),
    (error: unknown) => ({ result: { status: 'Failure', message: messageOf(error) } }),
  );
  return { apiVersion: review.apiVersion, kind: review.kind, response: { uid: review.request.uid, ...outcome } };
}
