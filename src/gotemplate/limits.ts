/** Of actions and parentheses in the text, and of a value that is printed or compared. */
export const MAX_NESTING = 100;
export const MAX_ARGUMENTS = 1000;
/** Of templates that call templates. Each action around a call counts too, since it takes stack as well. */
export const MAX_DEPTH = 1000;
/** Rounds of `range` and calls of templates, in one execution. */
export const MAX_STEPS = 50_000_000;
export const MAX_OUTPUT = 256 * 2 ** 20;
/** Of a string that a built-in function makes. */
export const MAX_STRING = 16 * 2 ** 20;

export function bounded(text: string): string {
  if (text.length > MAX_STRING) throw new Error(`the result is longer than ${MAX_STRING / 2 ** 20} MiB`);
  return text;
}

/** Replaces every match, and stops as soon as the result is too long. `replace` would first collect them all. */
export function escaped(text: string, pattern: RegExp, escape: (match: string) => string): string {
  let result = '';
  let end = 0;
  for (const { 0: match, index } of text.matchAll(pattern)) {
    result = bounded(result + text.slice(end, index) + escape(match));
    end = index + match.length;
  }
  return bounded(result + text.slice(end));
}

/** The depth of a value's parts. */
export function deeper(depth: number): number {
  if (depth >= MAX_NESTING) throw new Error(`the value has more than ${MAX_NESTING} levels`);
  return depth + 1;
}
