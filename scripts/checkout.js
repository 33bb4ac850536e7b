// Where things are in the checkout.
import path from 'node:path';

export const ROOT = path.resolve(import.meta.dirname, '..');

/** The program that the quickstart and the tests run. */
export const BINARY = path.resolve(process.env.FAIRLEAD_BINARY ?? path.join(ROOT, 'dist/fairlead.js'));
