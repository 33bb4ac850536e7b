export const EXIT = { done: 0, failed: 1, invalid: 2, changes: 3 } as const;
