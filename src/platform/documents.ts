/** Modules' files and hooks' answers, from text to checked values. Each function throws InvalidInput. */
import type * as z from 'zod';
import { check, isMapping, type Finding } from '../manifests/check.ts';
import { InvalidInput, type Diagnostic } from '../manifests/diagnostic.ts';
import { Positions } from '../manifests/positions.ts';
import { readText, reasonOf, type Source } from '../manifests/sources.ts';
import { parseTyped } from '../manifests/typed.ts';
import { parseSection, splitSections, YamlError } from '../manifests/yaml.ts';
import type { JsonObject } from './json.ts';

export function invalid(file: string, message: string): InvalidInput {
  return new InvalidInput([{ file, message }]);
}

/** For `catch`: a file that is not there is no error. */
export function unlessAbsent(error: unknown): undefined {
  if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined;
  throw error;
}

export async function readSource(file: string): Promise<Source | undefined> {
  try {
    const text = await readText(file).catch(unlessAbsent);
    return text === undefined ? undefined : { name: file, text };
  } catch (error) {
    throw invalid(file, reasonOf(error));
  }
}

function soleOf<T>({ name }: Source, documents: readonly T[]): T | undefined {
  if (documents.length > 1) throw invalid(name, `has ${documents.length} documents, and may have only one`);
  return documents[0];
}

/** A file that holds one mapping of any shape, or nothing. */
export async function readMapping(file: string): Promise<JsonObject | undefined> {
  const source = await readSource(file);
  const document = source && soleOf(source, parseTyped(file, source.text));
  if (document === undefined || isMapping(document)) return document;
  throw invalid(file, 'must be a mapping');
}

/** Deckhouse adds fields all the time, so one that is unknown and no near miss only goes into `warnings`. */
export function parseChecked<T>(source: Source, schema: z.ZodType<T>, warnings: Diagnostic[] = []): T {
  const positions = new Positions(source);
  const documents = splitSections(source.text).flatMap((section) => {
    try {
      const parsed = parseSection(source.text.slice(section.start, section.end));
      return parsed.flatMap((value, document) => (value === null ? [] : [{ value, section, document, path: [] }]));
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      throw new InvalidInput([{ ...positions.at(section.start + error.offset), message: error.message }]);
    }
  });
  const sole = soleOf(source, documents);
  if (!sole) throw invalid(source.name, 'is empty');
  const checked = check(schema, sole.value, 'warn');
  const placed = ({ path, part, message }: Finding): Diagnostic => ({ ...positions.of(sole, path, part), message });
  warnings.push(...checked.warnings.map(placed));
  if (checked.value === undefined) throw new InvalidInput(checked.errors.map(placed));
  return checked.value;
}
