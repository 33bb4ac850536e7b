/** Finds a module's hooks, and asks each for its config. */
import path from 'node:path';
import type { HookConfig } from '../../api/hook-config.ts';
import { GLOBAL } from '../../api/module.ts';
import type { Diagnostic } from '../../manifests/diagnostic.ts';
import { listFiles } from '../modules/files.ts';
import { checkEnded } from '../program.ts';
import { parseBatchConfig, parseHookConfig } from './config.ts';
import { firstLine, type Home, type Sandbox } from './sandbox.ts';

export interface Hook {
  /** Its file, and for an entry of a batch that entry's name too. */
  readonly name: string;
  /** From the module's folder. */
  readonly file: string;
  readonly args: readonly string[];
  readonly config: HookConfig;
  /** It writes the Module's IsReady. */
  readonly isReadiness?: boolean;
}

export interface HookSet {
  readonly hooks: readonly Hook[];
  /** The batch files that answer `hook check`. */
  readonly settingsChecks: readonly string[];
  readonly warnings: readonly Diagnostic[];
}

const CONFIG_TIMEOUT_MS = 30_000;
const NO_HOOK = /(^|\/)(lib|venv|__pycache__)$|\.(ya?ml|json|md|txt)$/i;

export async function inspectHook(sandbox: Sandbox, home: Home, file: string, signal: AbortSignal): Promise<HookSet> {
  const isGlobal = home.name === GLOBAL;
  const ask = async (...args: string[]): Promise<string> => {
    const ended = await sandbox.run({ home, file, args, timeoutMs: CONFIG_TIMEOUT_MS }, signal);
    checkEnded([file, ...args].join(' '), ended);
    return ended.stdout;
  };
  const plain = async (): Promise<HookSet> => {
    const warnings: Diagnostic[] = [];
    const config = parseHookConfig({ name: `${file} --config`, text: await ask('--config') }, isGlobal, warnings);
    return { hooks: [{ name: file, file, args: [], config }], settingsChecks: [], warnings };
  };
  const isBatch = async (): Promise<boolean> => /Found \d+ items/.test(await ask('hook', 'list').catch(() => ''));
  const batch = async (): Promise<HookSet> => {
    const said = parseBatchConfig({ name: file, text: await ask('hook', 'config') }, isGlobal);
    const hooks: Hook[] = said.hooks.map(({ name, config }, index) => ({
      name: `${file}:${name}`,
      file,
      args: ['hook', 'run', String(index)],
      config,
    }));
    if (said.readiness)
      hooks.push({ name: `${file}:ready`, file, args: ['hook', 'ready'], config: said.readiness, isReadiness: true });
    return { hooks, settingsChecks: said.hasSettingsCheck ? [file] : [], warnings: [] };
  };

  if (path.extname(file)) return plain();
  if (!(await firstLine(path.join(home.dir, file))).startsWith('#!')) return (await isBatch()) ? batch() : plain();
  // A script takes any argument but --config for an order to do its work, so that is tried first.
  return plain().catch(async (error: unknown) => {
    if (await isBatch()) return batch();
    throw error;
  });
}

/** The global hooks' folder may hold them itself, beside its schemas. */
export async function hookFiles(home: Home): Promise<{ files: string[]; warnings: Diagnostic[] }> {
  const folder = home.name === GLOBAL ? '' : 'hooks';
  const found = await listFiles(path.join(home.dir, folder), (name) => NO_HOOK.test(name));
  const message = 'is not executable, so it is no hook: run chmod +x, or move it to lib/';
  const idle = found.filter(({ name, isExecutable }) => !isExecutable && name.endsWith('.sh'));
  return {
    files: found.filter(({ isExecutable }) => isExecutable).map(({ name }) => path.join(folder, name)),
    warnings: idle.map(({ name }) => ({ file: path.join(folder, name), message })),
  };
}

export async function discoverHooks(sandbox: Sandbox, home: Home, signal: AbortSignal): Promise<HookSet> {
  const { files, warnings } = await hookFiles(home);
  const sets: HookSet[] = [];
  for (const file of files) sets.push(await inspectHook(sandbox, home, file, signal));
  return {
    hooks: sets.flatMap(({ hooks }) => hooks),
    settingsChecks: sets.flatMap(({ settingsChecks }) => settingsChecks),
    warnings: [...warnings, ...sets.flatMap((set) => set.warnings)],
  };
}
