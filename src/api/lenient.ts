/** Reads objects that come from an API server or a program, where a manifest's strictness would be wrong. */
import type * as z from 'zod';

/** A newer server, or a CRD that prunes nothing, sends fields and nulls that a manifest may not have. */
export function parseLeniently<T>(schema: z.ZodType<T>, object: object): z.ZodSafeParseResult<T> {
  const first = schema.safeParse(object);
  if (first.success) return first;
  const copy: unknown = JSON.parse(JSON.stringify(object, (_, value: unknown) => value ?? undefined));
  for (const issue of schema.safeParse(copy).error?.issues ?? []) {
    if (issue.code !== 'unrecognized_keys') continue;
    const owner = issue.path.reduce<unknown>((value, step) => Reflect.get(Object(value), step), copy);
    if (typeof owner !== 'object' || !owner) continue;
    for (const key of issue.keys) Reflect.deleteProperty(owner, key);
  }
  return schema.safeParse(copy);
}

export function describeIssues({ issues }: z.ZodError): string {
  return issues
    .slice(0, 3)
    .map(({ path, message }) => `${path.join('.')}: ${message}`)
    .join('; ');
}
