import * as z from 'zod';
import { nearest } from './near-miss.ts';

/** Ignores unknown fields, but not a near miss of an absent one: `endpionts` would read as "no endpoints". */
export function openObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.infer<z.ZodObject<Shape>>> {
  const fields = Object.keys(shape);
  return z.preprocess((value) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    const absent = fields.filter((field) => !(field in value));
    return Object.fromEntries(Object.entries(value).filter(([key]) => fields.includes(key) || nearest(key, absent)));
  }, z.strictObject(shape));
}
