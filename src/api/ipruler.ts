/** ipruler-agent's config. As there, host bits are masked, and an empty string is the same as an absent field. */
import * as z from 'zod';
import { boolean, checkedText, integer, interfaceName, ipAddress, oneOf, quote, U32_MAX } from './fields.ts';
import { gatewayProblem } from './gateway.ts';
import { parsePrefix } from './ip.ts';

function blankable<T>(field: z.ZodType<T>): z.ZodOptional<z.ZodType<T | undefined>> {
  return z.preprocess((value) => (value === '' ? undefined : value), field.optional()).optional();
}

const rule = z.strictObject({
  from: checkedText((text) => (parsePrefix(text) ? undefined : `must be an address or a prefix, not ${quote(text)}`)),
  table: integer(1, U32_MAX),
});

const route = z
  .strictObject({
    to: checkedText((text) =>
      parsePrefix(text) || text.toLowerCase() === 'default'
        ? undefined
        : `must be default, an address or a prefix, not ${quote(text)}`,
    ).toLowerCase(),
    via: blankable(ipAddress()),
    dev: blankable(interfaceName()),
    table: integer(0, U32_MAX).optional(),
    protocol: blankable(oneOf(['kernel', 'boot', 'static'])),
    scope: blankable(oneOf(['global', 'link', 'host'])),
    'on-link': boolean().optional(),
  })
  .check(({ value, issues }) => {
    const report = (path: string[], message: string): number =>
      issues.push({ code: 'custom', path, message, input: value });
    const problem = value.via === undefined ? undefined : gatewayProblem(value.via, value.dev, value.to);
    if (problem !== undefined) report(['via'], problem);
    if (value.via === undefined && value.dev === undefined) report([], 'needs a via, a dev or both');
  });

const vlan = z.strictObject({
  // The kernel would take `%d` as a pattern for a name, and keeps `:` for address labels.
  name: interfaceName().regex(/^[^%:]*$/, 'may not contain % or :'),
  link: interfaceName(),
  id: integer(0, 4094),
  protocol: blankable(oneOf(['802.1q', '802.1ad'])),
});

export const iprulerConfigSchema = z
  .strictObject({
    rules: z.array(rule).optional(),
    routes: z.array(route).optional(),
    vlans: z.array(vlan).optional(),
    settings: z.strictObject({ 'table-hard-sync': z.array(integer(1, U32_MAX)).optional() }).optional(),
  })
  .refine(
    ({ rules, routes, vlans, settings }) => (rules ?? routes ?? vlans ?? settings?.['table-hard-sync']) !== undefined,
    'has no list in it, as if it were cut short: to remove everything, write routes: []',
  );

export type IprulerSpec = z.infer<typeof iprulerConfigSchema>;

/** A config has no kind and no name of its own, so it is named after where it came from. */
export interface IprulerConfig extends IprulerSpec {
  readonly kind: 'IprulerConfig';
  readonly name: string;
  /** The last key, if it has no value. ipruler reads that as an empty list, but it is also how a file breaks off. */
  readonly bareLastKey?: string | undefined;
}
