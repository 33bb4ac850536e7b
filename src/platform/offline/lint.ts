/** Finds what would keep a module from running, with no cluster. Of its hooks, only `--config` runs. */
import { access, constants } from 'node:fs/promises';
import path from 'node:path';
import { InvalidInput, sortDiagnostics, type Diagnostic } from '../../manifests/diagnostic.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { invalid } from '../documents.ts';
import { hookFiles, inspectHook } from '../hooks/discover.ts';
import { Sandbox } from '../hooks/sandbox.ts';
import { runJq } from '../jq.ts';
import { readCrds } from '../modules/crds.ts';
import type { ModuleFolder } from '../modules/folder.ts';
import { checkForHelm, imaginedValues, inScratchDir, openModule, renderWith, type Imagined } from './preview.ts';

export interface Findings {
  readonly errors: readonly Diagnostic[];
  readonly warnings: readonly Diagnostic[];
}

const HOOK_TIMEOUT_MS = 30_000;

class Lint {
  readonly errors: Diagnostic[] = [];
  readonly warnings: Diagnostic[] = [];
  readonly #dir: string;
  readonly #signal: AbortSignal;

  constructor(dir: string, signal: AbortSignal) {
    this.#dir = dir;
    this.#signal = signal;
  }

  /** An error with no place of its own is put down to `file`, which is within the module. */
  async check<T>(file: string, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await work();
    } catch (error) {
      const placed = error instanceof InvalidInput ? error : invalid(path.join(this.#dir, file), messageOf(error));
      return void this.errors.push(...placed.diagnostics);
    }
  }

  async conversions({ settings: { version, conversions } }: ModuleFolder): Promise<void> {
    for (const [to, filters] of conversions) {
      const file = `openapi/conversions/v${to}.yaml`;
      for (const filter of filters) await this.check(file, () => runJq(filter, [], this.#signal));
      const message = `is never used, since no file converts to version ${to + 1}`;
      if (to < version && !conversions.has(to + 1)) this.warnings.push({ file: path.join(this.#dir, file), message });
    }
  }

  async hooks(folder: ModuleFolder, sandbox: Sandbox): Promise<void> {
    const { files, warnings } = await hookFiles(folder);
    this.warnings.push(...warnings.map((each) => ({ ...each, file: path.join(this.#dir, each.file) })));
    for (const file of files) {
      const found = await this.check(file, () => inspectHook(sandbox, folder, file, this.#signal));
      this.warnings.push(...(found?.warnings ?? []));
      for (const { jqFilter } of found?.hooks.flatMap(({ config }) => config.kubernetes) ?? [])
        if (jqFilter) await this.check(file, () => runJq(jqFilter, [], this.#signal));
    }
    const isExecutable = await access(path.join(this.#dir, 'enabled'), constants.X_OK).then(
      () => true,
      () => false,
    );
    if (folder.hasEnabledScript && !isExecutable)
      this.errors.push({ file: path.join(this.#dir, 'enabled'), message: 'is not executable: run chmod +x' });
  }

  async chart(folder: ModuleFolder, imagined: Imagined): Promise<void> {
    const values = await imaginedValues(folder, imagined, this.#signal);
    try {
      checkForHelm(folder, values);
    } catch (error) {
      const isLacking = messageOf(error)
        .split('; ')
        .every((each) => /is required$|^and \d+ more$/.test(each));
      const file = path.join(this.#dir, 'openapi/values.yaml');
      if (!isLacking) throw invalid(file, messageOf(error));
      return void this.warnings.push({
        file,
        message: `${messageOf(error)}, so the chart is not rendered: give values with -f`,
      });
    }
    if (folder.hasChart) await renderWith(folder, values, this.#signal);
  }
}

export async function lintModule(
  dir: string,
  imagined: Imagined,
  runtimeDir: string,
  signal: AbortSignal,
): Promise<Findings> {
  const lint = new Lint(dir, signal);
  const folder = await lint.check('', () => openModule(dir));
  await lint.check('crds', () => readCrds(dir));
  if (folder) {
    lint.warnings.push(...folder.warnings);
    await lint.conversions(folder);
    await inScratchDir((workDir) => {
      const options = { workDir, runtimeDir, timeoutMs: HOOK_TIMEOUT_MS, env: { PATH: process.env.PATH }, hidden: [] };
      return lint.hooks(folder, new Sandbox({ ...options, isIsolated: () => false }));
    });
    await lint.check('templates', () => lint.chart(folder, imagined));
  }
  return { errors: sortDiagnostics(lint.errors), warnings: sortDiagnostics(lint.warnings) };
}
