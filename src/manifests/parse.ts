/** From sources to typed resources, with every error found on the way. */
import { iprulerConfigSchema } from '../api/ipruler.ts';
import type { FieldPath, Problem } from '../api/problem.ts';
import { check, isMapping, type Checked, type Finding } from './check.ts';
import { formatPlace, type Diagnostic } from './diagnostic.ts';
import { KIND_NAMES, recognise, type KubernetesResource, type Resource } from './kinds.ts';
import { Positions, type Place } from './positions.ts';
import { readSources, type Source } from './sources.ts';
import { parseSection, splitSections, YamlError } from './yaml.ts';

/** Stands for the name of a document that could not be parsed, which may have been any name. */
const UNREADABLE = '';

type Locator = (path: FieldPath, part?: Finding['part']) => Place;

/** What was read from one source. It depends on nothing else, so it can be kept for as long as the text is the same. */
export interface ParsedSource {
  readonly source: Source;
  /** In reading order, each with the way to its fields' positions. */
  readonly resources: Map<Resource, Locator>;
  /** The kinds of the documents that Fairlead does not use. */
  readonly unused: string[];
  /** The names of the documents that have errors. */
  readonly broken: string[];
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

function report<T>(parsed: ParsedSource, checked: Checked<T>, locate: Locator): T | undefined {
  for (const { path, part, message } of checked.errors) parsed.errors.push({ ...locate(path, part), message });
  for (const { path, part, message } of checked.warnings) parsed.warnings.push({ ...locate(path, part), message });
  return checked.value;
}

function readList(parsed: ParsedSource, list: Record<string, unknown>, locate: Locator): void {
  const { items, apiVersion } = list;
  if (!Array.isArray(items)) {
    parsed.errors.push({ ...locate(['items']), message: 'a List needs items, a list of objects' });
    return;
  }
  // In a list of one kind, as the API server sends it, the items do not repeat their kind.
  const kind = String(list.kind).slice(0, -'List'.length);
  items.forEach((item: unknown, index) => {
    const document = kind !== '' && isMapping(item) ? { apiVersion, kind, ...item } : item;
    readDocument(parsed, document, (path, part) => locate(['items', index, ...path], part));
  });
}

function readDocument(parsed: ParsedSource, document: unknown, locate: Locator): void {
  if (!isMapping(document)) {
    const found = Array.isArray(document) ? 'a list: separate objects with ---, or put them in a List' : 'a bare value';
    parsed.errors.push({ ...locate([]), message: `a document must be a mapping, not ${found}` });
    return;
  }
  const recognition = recognise(document);
  const errorsBefore = parsed.errors.length;
  switch (recognition.is) {
    case 'object': {
      const checked = check<KubernetesResource>(recognition.known.schema, document, 'refuse');
      const resource = report(parsed, checked, locate);
      if (resource) parsed.resources.set(resource, locate);
      break;
    }
    case 'ipruler': {
      const spec = report(parsed, check(iprulerConfigSchema, document, 'warn'), locate);
      if (spec) parsed.resources.set({ kind: 'IprulerConfig', name: parsed.source.name, ...spec }, locate);
      break;
    }
    case 'list':
      readList(parsed, document, locate);
      break;
    case 'unused':
      parsed.unused.push(String(document.kind));
      break;
    case 'slip':
      parsed.errors.push({ ...locate(recognition.path), message: recognition.message });
  }
  if (parsed.errors.length > errorsBefore && isMapping(document.metadata))
    parsed.broken.push(String(document.metadata.name));
}

export function parseSource(source: Source): ParsedSource {
  const parsed: ParsedSource = { source, resources: new Map(), unused: [], broken: [], errors: [], warnings: [] };
  const positions = new Positions(source);
  let empty = true;
  for (const section of splitSections(source.text)) {
    try {
      for (const [index, document] of parseSection(section).entries()) {
        if (document === null) continue;
        empty = false;
        readDocument(parsed, document, (path, part = 'value') => positions.of(section, index, path, part));
      }
    } catch (error) {
      if (!(error instanceof YamlError)) throw error;
      empty = false;
      parsed.broken.push(UNREADABLE);
      parsed.errors.push({ ...positions.at(section.offset + error.offset), message: error.message });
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
export function resourceName(resource: KubernetesResource): string {
  const { name, namespace } = resource.metadata;
  const clusterWide = resource.kind === 'RoutingTable' || resource.kind === 'IPRuleSet';
  return clusterWide ? `${resource.kind}/${name}` : `${resource.kind}/${namespace || 'default'}/${name}`;
}

/** Joins the sources into one input. `readErrors` are those of the sources that could not be read at all. */
export function combine(parsed: readonly ParsedSource[], readErrors: readonly Diagnostic[] = []): Manifests {
  const errors = [...readErrors, ...parsed.flatMap((each) => each.errors)];
  const locators = new Map<object, Locator>();
  const resources: Resource[] = [];
  const named = new Map<string, Locator>();
  for (const [resource, locate] of parsed.flatMap((each) => [...each.resources])) {
    const name = resource.kind === 'IprulerConfig' ? undefined : resourceName(resource);
    const first = name === undefined ? undefined : named.get(name);
    if (first) {
      const message = `${name ?? ''} is already defined at ${formatPlace(first(['metadata', 'name']))}`;
      errors.push({ ...locate(['metadata', 'name']), message });
      continue;
    }
    if (name !== undefined) named.set(name, locate);
    locators.set(resource, locate);
    resources.push(resource);
  }
  const unused = parsed.flatMap((each) => each.unused);
  if (errors.length === 0 && resources.length === 0) {
    const found = unused.length > 0 ? `only ${[...new Set(unused)].join(', ')}` : 'no objects';
    const message = `has nothing that Fairlead uses (${KIND_NAMES.join(', ')} or an ipruler config): it holds ${found}`;
    errors.push({ file: parsed.map(({ source }) => source.name).join(', '), message });
  }
  const locate = ({ object, path, message }: Problem): Diagnostic => ({
    ...(locators.get(object)?.(path) ?? { file: 'input' }),
    message,
  });
  const broken = new Set(parsed.flatMap((each) => each.broken));
  const follows = ({ missing }: Problem): boolean =>
    missing !== undefined && (broken.has(missing) || broken.has(UNREADABLE) || readErrors.length > 0);
  return {
    resources,
    unused,
    errors,
    warnings: parsed.flatMap((each) => each.warnings),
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
