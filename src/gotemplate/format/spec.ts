/** What stands between a `%` and its verb. */
export interface Spec {
  readonly sharp: boolean;
  readonly zero: boolean;
  readonly plus: boolean;
  readonly minus: boolean;
  readonly space: boolean;
  /** `%#v`, which is not `sharp`. */
  readonly goSyntax: boolean;
  /** `%+v`, which is not `plus`. */
  readonly fieldNames: boolean;
  readonly width: number;
  readonly precision: number | undefined;
}

export const PLAIN: Spec = {
  sharp: false,
  zero: false,
  plus: false,
  minus: false,
  space: false,
  goSyntax: false,
  fieldNames: false,
  width: 0,
  precision: undefined,
};

const PAIRS = /[\ud800-\udbff][\udc00-\udfff]/g;

/** The width counts characters. */
export function pad(text: string, { width, minus, zero }: Spec, zeros = zero): string {
  if (width === 0 || text.length >= 2 * width) return text;
  const missing = Math.max(0, width - text.length + (text.match(PAIRS)?.length ?? 0));
  return minus ? text + ' '.repeat(missing) : (zeros ? '0' : ' ').repeat(missing) + text;
}

export const signOf = (negative: boolean, { plus, space }: Spec): string =>
  negative ? '-' : plus ? '+' : space ? ' ' : '';
