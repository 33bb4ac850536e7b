import * as z from 'zod';
import { nearest } from './near-miss.ts';

const MAX_REMEMBERED = 32;

/** Ignores unknown fields, but not a near miss of an absent one: `endpionts` would read as "no endpoints". */
export function openObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const fields = Object.keys(shape);
  /** The fields that each unknown key is close to. An API server sends the same few keys in every object. */
  const likenesses = new Map<string, string[]>();
  const alike = (key: string): string[] => {
    const known = likenesses.get(key) ?? fields.filter((field) => nearest(key, [field]));
    if (likenesses.size < MAX_REMEMBERED) likenesses.set(key, known);
    return known;
  };
  return z.preprocess((value) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    const isKept = (key: string): boolean => fields.includes(key) || alike(key).some((field) => !(field in value));
    if (Object.keys(value).every(isKept)) return value;
    return Object.fromEntries(Object.entries(value).filter(([key]) => isKept(key)));
  }, z.strictObject(shape));
}
