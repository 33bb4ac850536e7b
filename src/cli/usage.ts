import { InvalidInput } from '../manifests/diagnostic.ts';

export const HELP_HINT = 'Add --help to see the options.';

/** Flags or variables at fault, where commander does not check them itself. */
export class InvalidUsage extends InvalidInput {}
