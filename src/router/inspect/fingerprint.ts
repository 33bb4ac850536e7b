/** Tells whether a command and a daemon have read the same objects. */
import { createHash } from 'node:crypto';
import type { RouterObject } from '../objects.ts';

/** The order counts, since from files it gives the routes their ages. */
export function fingerprintOf(objects: readonly RouterObject[]): string {
  const hash = createHash('sha256');
  for (const object of objects) hash.update(JSON.stringify(object));
  return hash.digest('hex').slice(0, 32);
}
