import { groupDigits } from '../node/describe.ts';

const NAMES_SHOWN = 3;

/** With node-2 before node-10. */
export function byName(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}

/** `a, b, c and 997 more`. */
export function someOf(names: readonly string[], full = false): string {
  if (full || names.length <= NAMES_SHOWN + 1) return names.join(', ');
  return `${names.slice(0, NAMES_SHOWN).join(', ')} and ${groupDigits(names.length - NAMES_SHOWN)} more`;
}
