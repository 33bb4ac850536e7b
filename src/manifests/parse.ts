/** From sources to typed resources, with every error found on the way. */
import { isDeepStrictEqual } from 'node:util';
import { iprulerConfigSchema } from '../api/ipruler.ts';
import type { FieldPath, Problem } from '../api/problem.ts';
import { check, isMapping, type Checked } from './check.ts';
import { formatPlace, type Diagnostic } from './diagnostic.ts';
import { isNamespaced, isSharedKind, KIND_NAMES, recognise, type KubernetesResource, type Resource } from './kinds.ts';
import { Positions, type Place, type Whereabouts } from './positions.ts';
import { readSources, type Source } from './sources.ts';
import { neededAmong, suspectOf, type Suspect } from './suspects.ts';
import { parseSection, splitSections, YamlError } from './yaml.ts';

/** Stands for the name of a document that could not be parsed, which may have been any name. */
const UNREADABLE = '';

/** What was read from one source. It is plain data that depends on nothing else, so it can be kept or sent to a thread. */
export interface ParsedSource {
  readonly source: Source;
  /** In reading order. */
  readonly resources: { readonly resource: Resource; readonly at: Whereabouts }[];
  /** The kinds of the documents that Fairlead does not use. */
  readonly unused: string[];
  /** The names of the documents that have errors. */
  readonly broken: string[];
  readonly suspects: Suspect[];
  readonly errors: Diagnostic[];
  readonly warnings: Diagnostic[];
}

export interface Manifests {
  readonly resources: readonly Resource[];
  readonly unused: readonly string[];
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
  /** Gives a problem with one of the resources its position. */
  readonly locate: (problem: Problem) => Diagnostic;
  /** The errors, and the problems that do not merely follow from them. */
  readonly withProblems: (problems: readonly Problem[]) => Diagnostic[];
}

function readDocument(parsed: ParsedSource, positions: Positions, document: unknown, at: Whereabouts): void {
  const fail = (path: FieldPath, message: string): void =>
    void parsed.errors.push({ ...positions.of(at, path), message });
  const report = <T>({ value, errors, warnings }: Checked<T>): T | undefined => {
    for (const { path, part, message } of errors) parsed.errors.push({ ...positions.of(at, path, part), message });
    for (const { path, part, message } of warnings) parsed.warnings.push({ ...positions.of(at, path, part), message });
    return value;
  };
  if (!isMapping(document)) {
    const found = Array.isArray(document) ? 'a list: separate objects with ---, or put them in a List' : 'a bare value';
    return fail([], `a document must be a mapping, not ${found}`);
  }
  const recognition = recognise(document);
  const errorsBefore = parsed.errors.length;
  switch (recognition.is) {
    case 'object': {
      const resource = report(check<KubernetesResource>(recognition.known.schema, document, 'refuse'));
      if (resource) parsed.resources.push({ resource, at });
      else if (isSharedKind(recognition.known.kind)) {
        parsed.suspects.push(suspectOf(recognition.known.kind, document, parsed.errors.splice(errorsBefore)));
      }
      break;
    }
    case 'ipruler': {
      const [lastKey, lastValue] = Object.entries(document).at(-1) ?? [];
      const bareLastKey = lastValue === undefined ? lastKey : undefined;
      const spec = report(check(iprulerConfigSchema, document, 'warn'));
      if (spec)
        parsed.resources.push({
          resource: { kind: 'IprulerConfig', name: parsed.source.name, bareLastKey, ...spec },
          at,
        });
      break;
    }
    case 'list': {
      const { items, apiVersion } = document;
      if (!Array.isArray(items)) return fail(['items'], 'a List needs items, a list of objects');
      // In a list of one kind, as the API server sends it, the items do not repeat their kind.
      const kind = String(document.kind).slice(0, -'List'.length);
      return items.forEach((item: unknown, index) => {
        const whole = kind !== '' && isMapping(item) ? { apiVersion, kind, ...item } : item;
        readDocument(parsed, positions, whole, { ...at, path: [...at.path, 'items', index] });
      });
    }
    case 'doubtful':
      parsed.warnings.push({ ...positions.of(at, recognition.path), message: recognition.message });
      parsed.unused.push(String(document.kind));
      break;
    case 'unused':
      parsed.unused.push(String(document.kind));
      break;
    case 'slip':
      fail(recognition.path, recognition.message);
  }
  if (parsed.errors.length > errorsBefore && isMapping(document.metadata))
    parsed.broken.push(String(document.metadata.name));
}

export function parseSource(source: Source): ParsedSource {
  const parsed: ParsedSource = {
    source,
    resources: [],
    unused: [],
    broken: [],
    suspects: [],
    errors: [],
    warnings: [],
  };
  const positions = new Positions(source);
  let empty = true;
  for (const section of splitSections(source.text)) {
    try {
      for (const [index, document] of parseSection(source.text.slice(section.start, section.end)).entries()) {
        if (document === null) continue;
        empty = false;
        readDocument(parsed, positions, document, { section, document: index, path: [] });
      }
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      empty = false;
      parsed.broken.push(UNREADABLE);
      parsed.errors.push({ ...positions.at(section.start + error.offset), message: error.message });
    }
  }
  if (empty)
    parsed.errors.push({
      file: source.name,
      message: 'is empty: to remove everything, write routes: [] or run cleanup',
    });
  return parsed;
}

/** `Kind/name`, or `Kind/namespace/name`. */
function resourceName({ kind, metadata: { name, namespace } }: KubernetesResource): string {
  return isNamespaced(kind) ? `${kind}/${namespace || 'default'}/${name}` : `${kind}/${name}`;
}

/** Joins the sources into one input. `readErrors` are those of the sources that could not be read at all. */
export function combine(parsed: readonly ParsedSource[], readErrors: readonly Diagnostic[] = []): Manifests {
  const errors = [...readErrors, ...parsed.flatMap((each) => each.errors)];
  const warnings = parsed.flatMap((each) => each.warnings);
  const suspects = parsed.flatMap((each) => each.suspects);
  const locators = new Map<object, (path: FieldPath) => Place>();
  const placeOf = (object: object, path: FieldPath): Place => locators.get(object)?.(path) ?? { file: 'input' };
  const named = new Map<string | Resource, Resource>();
  for (const { source, resources } of parsed) {
    const positions = new Positions(source);
    for (const { resource, at } of resources) {
      locators.set(resource, (path) => positions.of(at, path));
      const name = resource.kind === 'IprulerConfig' ? resource : resourceName(resource);
      const first = named.get(name);
      if (!first) named.set(name, resource);
      else if (typeof name === 'string') {
        const message = `${name} is already defined at ${formatPlace(placeOf(first, ['metadata', 'name']))}`;
        const error = { ...placeOf(resource, ['metadata', 'name']), message };
        if (!isSharedKind(resource.kind)) errors.push(error);
        else if (!isDeepStrictEqual(first, resource)) suspects.push(suspectOf(resource.kind, resource, [error]));
      }
    }
  }
  const unused = parsed.flatMap((each) => each.unused);
  const resources = [...named.values()];
  const needed = neededAmong(suspects, resources);
  for (const suspect of suspects) {
    for (const error of suspect.errors) {
      if (needed.has(suspect)) errors.push(error);
      else warnings.push({ ...error, message: `this ${suspect.kind} is skipped: ${error.message}` });
    }
  }
  if (errors.length === 0 && !resources.some(({ kind }) => kind === 'IprulerConfig' || KIND_NAMES.includes(kind))) {
    const kinds = new Set([...unused, ...[...resources, ...suspects].map(({ kind }) => kind)]);
    const found = kinds.size > 0 ? `only ${[...kinds].join(', ')}` : 'no objects';
    const message = `has nothing that Fairlead uses (${KIND_NAMES.join(', ')} or an ipruler config): it holds ${found}`;
    errors.push({ file: parsed.map(({ source }) => source.name).join(', '), message });
  }
  const locate = ({ object, path, message }: Problem): Diagnostic => ({ ...placeOf(object, path), message });
  const broken = new Set(parsed.flatMap((each) => each.broken));
  const follows = ({ missing }: Problem): boolean =>
    missing !== undefined && (broken.has(missing) || broken.has(UNREADABLE) || readErrors.length > 0);
  return {
    resources,
    unused,
    errors,
    warnings,
    locate,
    withProblems: (problems) => [...errors, ...problems.filter((problem) => !follows(problem)).map(locate)],
  };
}

export async function readManifests(
  args: readonly string[],
  onProgress?: (done: number, total: number) => void,
): Promise<Manifests> {
  const { sources, errors } = await readSources(args);
  const parsed = sources.map((source, index) => {
    onProgress?.(index, sources.length);
    return parseSource(source);
  });
  return combine(parsed, errors);
}
