/** A module's render with no cluster. No hook runs, so files stand in for what hooks and the cluster would say. */
import { mkdtemp, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { describeIssues } from '../../api/lenient.ts';
import { GLOBAL, moduleConfigSpec, PLATFORM_NAMESPACE } from '../../api/module.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { isMapping } from '../../manifests/check.ts';
import type { Source } from '../../manifests/sources.ts';
import { parseTyped } from '../../manifests/typed.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { invalid, unlessAbsent } from '../documents.ts';
import { stageChart } from '../helm/chart.ts';
import { Helm } from '../helm/helm.ts';
import { merge, objectAt, valueAt, type JsonObject } from '../json.ts';
import { dependenciesOf } from '../modules/enabling.ts';
import { globalFormat, readModule, type ModuleFolder } from '../modules/folder.ts';
import { globalBase, moduleBase } from '../modules/layers.ts';
import { globalFacts, type Own } from '../values/facts.ts';
import { listAt } from '../values/openapi.ts';
import { checkSettings, convertSettings, type SettingsFormat } from '../values/settings.ts';
import { Values } from '../values/values.ts';

export interface Imagined extends Own {
  readonly kubernetesVersion: string;
  /** ModuleConfigs, and files of values, which lie on top. */
  readonly sources: readonly Source[];
}

interface Given {
  readonly file: string;
  readonly document: JsonObject;
}

const NOTHING_SHARED = { values: {}, digests: {} };

export async function inScratchDir<T>(work: (dir: string) => Promise<T>): Promise<T> {
  const dir = await mkdtemp(path.join(tmpdir(), 'fairlead-module-'));
  return work(dir).finally(() => rm(dir, { recursive: true, force: true }));
}

/** Throws InvalidInput. */
export async function openModule(dir: string): Promise<ModuleFolder> {
  if (!(await stat(`${dir}/`).catch(unlessAbsent))) throw invalid(dir, 'is not a folder');
  return readModule(dir, '');
}

function documentsOf({ name: file, text }: Source): Given[] {
  const documents = parseTyped(file, text).flatMap((each) =>
    valueAt(each, 'kind') === 'List' ? listAt(each, 'items') : [each],
  );
  return documents.map((document) => {
    if (!isMapping(document)) throw invalid(file, 'must hold ModuleConfigs, or a mapping of values');
    return { file, document };
  });
}

function isConfigOf(name: string, document: JsonObject): boolean {
  return /^ModuleConfig$/i.test(String(document.kind)) && valueAt(document, 'metadata', 'name') === name;
}

async function settingsIn(
  given: readonly Given[],
  name: string,
  format: SettingsFormat,
  signal: AbortSignal,
): Promise<JsonObject> {
  const found = given.findLast(({ document }) => isConfigOf(name, document));
  if (!found) return {};
  try {
    const written = objectAt(found.document, 'spec');
    const { data, error } = moduleConfigSpec.pick({ version: true, settings: true }).safeParse({
      settings: written.settings ?? undefined,
      version: Number(written.version) || undefined,
    });
    if (error) throw new Error(`spec.${describeIssues(error)}`);
    const settings = await convertSettings(format, data, signal);
    checkSettings(format, settings);
    return settings;
  } catch (error) {
    throw invalid(found.file, `the ModuleConfig ${name}: ${messageOf(error)}`);
  }
}

/** What Helm would get. Throws InvalidInput for a file at fault. */
export async function imaginedValues(
  folder: ModuleFolder,
  imagined: Imagined,
  signal: AbortSignal,
): Promise<JsonObject> {
  const given = imagined.sources.flatMap(documentsOf);
  const overlays = given.filter(({ document }) => !('kind' in document));
  for (const { file, document } of overlays) {
    const roots = [GLOBAL, folder.key];
    const [first = ''] = Object.keys(document);
    if (!roots.some((root) => root in document))
      throw invalid(file, `has no values under ${roots.join(' or ')}${didYouMean(first, roots)}`);
  }
  const isUsed = ({ document }: Given): boolean =>
    !('kind' in document) || [GLOBAL, folder.name].some((name) => isConfigOf(name, document));
  const unused = imagined.sources.find(({ name }) => !given.some((each) => each.file === name && isUsed(each)));
  if (unused) throw invalid(unused.name, `has neither values nor a ModuleConfig named ${folder.name} or ${GLOBAL}`);
  const enabledModules = [folder.name, ...dependenciesOf(folder)].sort();
  const global = new Values({ key: GLOBAL, settings: globalFormat() });
  const facts = { ...globalFacts(imagined, imagined), enabledModules };
  global.configure(
    globalBase(facts, NOTHING_SHARED, [folder]),
    await settingsIn(given, GLOBAL, globalFormat(), signal),
  );
  const own = new Values(folder);
  own.configure(moduleBase(NOTHING_SHARED, folder), await settingsIn(given, folder.name, folder.settings, signal));
  return merge({ global: global.current, [folder.key]: own.current }, ...overlays.map(({ document }) => document));
}

/** Throws if the values lack what the chart needs. */
export function checkForHelm({ key, valuesSchema }: ModuleFolder, values: JsonObject): void {
  valuesSchema?.check(key, objectAt(values, key), { forHelm: true });
}

export function renderWith(folder: ModuleFolder, values: JsonObject, signal: AbortSignal): Promise<string> {
  const kubernetesVersion = String(valueAt(values, GLOBAL, 'discovery', 'kubernetesVersion'));
  const release = { name: folder.name, namespace: PLATFORM_NAMESPACE };
  return inScratchDir(async (dir) => {
    const chart = await stageChart(folder, path.join(dir, 'chart'));
    return new Helm(dir, { PATH: process.env.PATH }).render(release, chart, values, { kubernetesVersion }, signal);
  });
}
