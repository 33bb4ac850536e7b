/** The files in which a module describes itself. */
import * as z from 'zod';
import { boolean, integer, matching, oneOf, stringMap } from './fields.ts';
import { BUNDLES } from './module.ts';

/** Helm's limit on a release's name. */
export const moduleName = matching(
  /^(?=.{1,53}$)[a-z0-9]+(-[a-z0-9]+)*$/,
  'at most 53 lower-case letters and digits, with single dashes between them',
);

const texts = z.array(z.string());

export const moduleDefinition = z.strictObject({
  name: moduleName,
  weight: integer(0, 2 ** 31 - 1).optional(),
  critical: boolean().optional(),
  namespace: z.string().optional(),
  subsystems: texts.optional(),
  description: z.unknown().optional(),
  descriptions: stringMap().optional(),
  tags: z.array(matching(/^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i, "a word that fits a label's name")).optional(),
  stage: oneOf(['Experimental', 'Preview', 'General Availability', 'Deprecated', 'Sandbox', 'Incubating']).optional(),
  requirements: z
    .strictObject({
      deckhouse: z.string().optional(),
      kubernetes: z.string().optional(),
      bootstrapped: boolean().optional(),
      modules: z.record(z.string(), z.string().default('')).optional(),
    })
    .optional(),
  exclusiveGroup: z.string().optional(),
  disable: z
    .strictObject({
      confirmation: boolean().optional(),
      message: z.string().optional(),
      messages: z.unknown().optional(),
    })
    .optional(),
  accessibility: z
    .strictObject({
      editions: z
        .record(
          z.string(),
          z.strictObject({ available: boolean().optional(), enabledInBundles: z.array(oneOf(BUNDLES)).optional() }),
        )
        .optional(),
    })
    .optional(),
  update: z
    .strictObject({ versions: z.array(z.strictObject({ from: z.string(), to: z.string() })).optional() })
    .optional(),
});

export type ModuleDefinition = z.infer<typeof moduleDefinition>;

/** Turns the settings of the version before it into those of its own. */
export const conversionFile = z.strictObject({
  version: integer(2, 10_000),
  conversions: texts.default([]),
  description: z.unknown().optional(),
});

/** The key of a module's values. */
export function camelName(name: string): string {
  return name.replace(/[-_.]+(.)/g, (_, letter: string) => letter.toUpperCase());
}
