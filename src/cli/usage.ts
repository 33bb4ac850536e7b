import path from 'node:path';
import { InvalidInput } from '../manifests/diagnostic.ts';

export const HELP_HINT = 'Add --help to see the options.';

/** Flags or variables at fault, where commander does not check them itself. */
export class InvalidUsage extends InvalidInput {}

/** Of the names in package.json's `bin`, the one that was run. */
export function binaryName(): string {
  return path.basename(process.argv[1] ?? '');
}

/** As the user typed it, for hints that name a command. */
export function programName(): string {
  return /^kubectl(_complete)?-fairlead$/.test(binaryName()) ? 'kubectl fairlead' : 'fairlead';
}
