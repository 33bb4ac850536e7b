const MIB = 1024 * 1024;

export const MAX_FILE_BYTES = 64 * MIB;
export const MAX_REQUEST_BYTES = 16 * MIB;
export const MAX_NESTING = 100;
/** Aliases may grow a document to this size, or by this factor, whichever is more. */
export const ALIAS_ALLOWANCE = { bytes: MIB, factor: 10 } as const;
