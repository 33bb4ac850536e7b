import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { moduleName } from '../../api/module-files.ts';
import { InvalidInput } from '../../manifests/diagnostic.ts';
import { invalid } from '../../platform/documents.ts';
import { checkForHelm, imaginedValues, openModule, renderWith } from '../../platform/offline/preview.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { notEmpty } from '../arguments.ts';
import {
  addLeaderFlags,
  addPreviewFlags,
  askLeader,
  imagine,
  type LeaderFlags,
  type PreviewFlags,
} from '../module-options.ts';
import { addExamples } from '../options.ts';
import { printWarnings } from '../terminal.ts';

async function renderFolder(dir: string, flags: PreviewFlags): Promise<string> {
  const { signal } = new AbortController();
  const folder = await openModule(dir);
  const values = await imaginedValues(folder, await imagine(flags), signal);
  printWarnings(folder.warnings);
  try {
    checkForHelm(folder, values);
  } catch (error) {
    printWarnings([{ file: dir, message: `${messageOf(error)}. No hook runs here: give such values with -f` }]);
  }
  if (!folder.hasChart) return '';
  return renderWith(folder, values, signal).catch((error: unknown) => {
    throw error instanceof InvalidInput || (error as Error).cause ? error : invalid(dir, messageOf(error));
  });
}

async function render(target: string, flags: LeaderFlags & PreviewFlags): Promise<void> {
  const isFolder = existsSync(target) || !!flags.filename || !moduleName.safeParse(target).success;
  process.stdout.write(await (isFolder ? renderFolder(target, flags) : askLeader(`/module/${target}/render`, flags)));
}

export function define(command: Command): void {
  command
    .description(
      "Prints a module's manifests. A folder needs no cluster, and runs no hook. A name asks the platform for what it installs now.",
    )
    .argument('<folder|name>', "a module's folder, or the name of a running module", notEmpty);
  addPreviewFlags(command);
  addLeaderFlags(command);
  addExamples(command, [
    'fairlead module render ./my-module -f module-config.yaml',
    'fairlead module render static-routing-manager',
  ]);
  command.action(render);
}
