/** Checks a list entry by entry, so that a bad one fails alone. */
import type * as z from 'zod';

export interface Sifted<T> {
  readonly valid: { readonly entry: T; readonly original: unknown }[];
  readonly problems: string[];
}

export function sift<T>(schema: z.ZodType<T>, field: string, list: readonly unknown[] = []): Sifted<T> {
  const sifted: Sifted<T> = { valid: [], problems: [] };
  list.forEach((original, index) => {
    const result = schema.safeParse(original);
    const [issue] = result.error?.issues ?? [];
    if (result.success) sifted.valid.push({ entry: result.data, original });
    else
      sifted.problems.push(
        `${[`${field}[${index}]`, ...(issue?.path ?? [])].map(String).join('.')} ${issue?.message ?? ''}`,
      );
  });
  return sifted;
}

const MAX_LISTED = 5;

/** For a condition's message, which has to stay short. */
export function listProblems(problems: readonly string[]): string {
  const more = problems.length > MAX_LISTED ? [`and ${problems.length - MAX_LISTED} more`] : [];
  return [...problems.slice(0, MAX_LISTED), ...more].join('; ');
}
