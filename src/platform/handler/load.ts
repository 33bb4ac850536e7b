/** From a ValidationWebhook's or a ConversionWebhook's fields to handlers that are ready to answer. */
import type * as z from 'zod';
import { watched, type Sharing } from '../../api/hook-config.ts';
import { describeIssues } from '../../api/lenient.ts';
import { conversionWebhookFields, validationWebhookFields, type ContextEntry } from '../../api/webhook.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { snapshotsFor } from '../hooks/triggers.ts';
import { Watch, type Cluster } from '../hooks/watch.ts';
import type { JsonObject } from '../json.ts';
import { admissionAnswer, bareVersion, conversionAnswer, type Handlers } from '../webhooks/handlers.ts';
import { PythonHandler, type Code, type PythonOptions } from '../webhooks/python.ts';
import { DEFAULT_TIMEOUT_SECONDS } from '../webhooks/registration.ts';

export interface Surroundings extends Cluster, PythonOptions {
  /** The resource's. */
  readonly name: string;
  /** Ends the handlers. */
  readonly signal: AbortSignal;
}

export type Load = (fields: unknown, surroundings: Surroundings) => Promise<Handlers>;

/** Its reason goes into the resource's status. */
export class Unusable extends Error {
  readonly reason: string;

  constructor(reason: string, cause: unknown) {
    super(messageOf(cause), { cause });
    this.reason = reason;
  }
}

/** The API server waits 30 s for a conversion. */
const CONVERSION_SECONDS = 25;
/** The handler's own word on its time limit should reach the API server before that gives up. */
const MARGIN_SECONDS = 0.25;

function parsed<T>(schema: z.ZodType<T>, value: unknown, place = ''): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new Unusable('Invalid', place + describeIssues(error));
  return data;
}

async function startPython(code: Code, surroundings: Surroundings): Promise<PythonHandler> {
  const python = await PythonHandler.load(code, surroundings).catch((error: unknown) => {
    throw new Unusable('HandlerBroken', error);
  });
  surroundings.signal.addEventListener('abort', () => python.close());
  if (surroundings.signal.aborted) python.close();
  return python;
}

/** Gives the field `snapshots` for a binding, once they are all whole. */
async function watchContext(
  context: readonly ContextEntry[],
  bindings: readonly Sharing[],
  surroundings: Surroundings,
): Promise<(binding: Sharing) => JsonObject> {
  const entries = context.flatMap(({ name, kubernetes }) => (kubernetes ? [{ ...kubernetes, name }] : []));
  const unknown = bindings
    .flatMap(({ includeSnapshotsFrom = [] }) => includeSnapshotsFrom)
    .find((name) => !entries.some((entry) => entry.name === name));
  if (unknown) throw new Unusable('Invalid', `includeSnapshotsFrom names ${unknown}, which is not in the context`);
  const open = async (entry: (typeof entries)[number]): Promise<[string, Watch]> => {
    const place = `context ${entry.name}: `;
    const starting = Watch.start(surroundings, parsed(watched.strip(), entry, place), surroundings.signal);
    const watch = await starting.catch((error: unknown) => {
      throw new Unusable('ContextUnavailable', place + messageOf(error));
    });
    return [entry.name, watch];
  };
  const watches = new Map(await Promise.all(entries.map(open)));
  const read = (names: readonly string[]): JsonObject =>
    Object.fromEntries(names.map((name) => [name, watches.get(name)?.snapshot ?? []]));
  return (binding) => {
    // A resource has no other use for its context, so a handler that names no part of it gets it all.
    const isSilent = !binding.group && !binding.includeSnapshotsFrom;
    return snapshotsFor(isSilent ? { ...binding, includeSnapshotsFrom: [...watches.keys()] } : binding, entries, read);
  };
}

export const loadValidation: Load = async (fields, surroundings) => {
  const { validationObject: spec, context = [], handler } = parsed(validationWebhookFields, fields);
  if (!handler?.python) throw new Unusable('HandlerBroken', 'it needs handler.python: handler.cel has no effect');
  const python = await startPython({ validate: handler.python }, surroundings);
  const snapshotsOf = await watchContext(context, [spec], surroundings);
  const seconds = (spec.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) - MARGIN_SECONDS;
  const review = async (asked: JsonObject, signal: AbortSignal): Promise<z.infer<typeof admissionAnswer>> => {
    const bound = { binding: spec.name, type: 'Validating', review: asked, ...snapshotsOf(spec) };
    const reply = await python.ask(bound, seconds, signal);
    return 'error' in reply ? { allowed: false, message: reply.error } : admissionAnswer.parse(reply.answer);
  };
  return { admissions: [{ type: 'Validating', spec, review }], conversions: [] };
};

export const loadConversion: Load = async (fields, surroundings) => {
  const { conversions = [], context = [] } = parsed(conversionWebhookFields, fields);
  const crdName = surroundings.name;
  const group = crdName.slice(crdName.indexOf('.') + 1);
  const steps = conversions.map(({ includeSnapshotsFrom, handler, ...versions }) => {
    const [from, to] = [bareVersion(versions.from), bareVersion(versions.to)];
    return { from, to, name: `${from}_to_${to}`, includeSnapshotsFrom, code: handler.python ?? '' };
  });
  if (steps.length === 0) throw new Unusable('Invalid', 'it has no conversions');
  const python = await startPython({ convert: steps.map(({ name, code }) => ({ method: name, code })) }, surroundings);
  const snapshotsOf = await watchContext(context, steps, surroundings);
  return {
    admissions: [],
    conversions: steps.map((step) => ({
      crdName,
      from: step.from,
      to: step.to,
      convert: async (review, signal) => {
        const versions = { fromVersion: `${group}/${step.from}`, toVersion: `${group}/${step.to}` };
        const bound = { binding: step.name, type: 'Conversion', ...versions, review, ...snapshotsOf(step) };
        const reply = await python.ask(bound, CONVERSION_SECONDS, signal);
        return 'error' in reply ? { failedMessage: reply.error } : conversionAnswer.parse(reply.answer);
      },
    })),
  };
};
