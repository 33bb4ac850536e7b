/** YAML that no schema of Fairlead's describes, such as a module's values. Scalars get their types as in Kubernetes. */
import * as yaml from 'js-yaml';
import { InvalidInput } from './diagnostic.ts';
import { Positions } from './positions.ts';
import { parseSection, splitSections, YamlError } from './yaml.ts';

/** Helm and Kubernetes read YAML 1.1's `yes` and `0644`, and leave a date as text. */
const SCHEMA = yaml.FAILSAFE_SCHEMA.withTags(
  yaml.nullCoreTag,
  yaml.mergeTag,
  yaml.boolYaml11Tag,
  yaml.intYaml11Tag,
  yaml.floatYaml11Tag,
  ['timestamp', 'binary'].map((name) =>
    yaml.defineScalarTag(`tag:yaml.org,2002:${name}`, { resolve: (text) => text, identify: () => false }),
  ),
);

/** The documents that are not empty. Throws InvalidInput, with `name` as the file. */
export function parseTyped(name: string, text: string, repeatedKeys?: 'last wins'): unknown[] {
  return splitSections(text).flatMap(({ start, end }) => {
    try {
      return parseSection(text.slice(start, end), SCHEMA, repeatedKeys).filter((document) => document !== null);
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      throw new InvalidInput([{ ...new Positions({ name, text }).at(start + error.offset), message: error.message }]);
    }
  });
}
