import type { Command } from 'commander';
import type { ModuleObject } from '../../platform/kinds.ts';
import { listModules } from '../../platform/modules/switch.ts';
import { addClusterFlags, withCluster, type ClusterFlags } from '../cluster-options.ts';
import { addExamples, outputOption, type OutputFlags } from '../options.ts';
import { printJson, printLines } from '../terminal.ts';

interface Row {
  readonly name: string;
  readonly enabled: boolean;
  readonly phase: string;
  readonly version: string;
  readonly source: string;
  readonly message: string;
}

function rowOf({ metadata: { name }, properties: { version = '', source = '' }, status }: ModuleObject): Row {
  const [enabled, ready] = ['EnabledByModuleManager', 'IsReady'].map((wanted) =>
    status?.conditions?.find(({ type }) => type === wanted),
  );
  const message = ready?.message ?? '';
  return { name, enabled: enabled?.status === 'True', phase: status?.phase ?? '', version, source, message };
}

async function list(flags: ClusterFlags & OutputFlags): Promise<void> {
  const modules = (await withCluster(flags, listModules)).map(rowOf);
  if (flags.output === 'json') return printJson({ modules });
  const table = [
    ['NAME', 'ENABLED', 'PHASE', 'VERSION', 'SOURCE', 'MESSAGE'],
    ...modules.map((row) => Object.values({ ...row, message: row.message.replace(/\s+/g, ' ') }).map(String)),
  ];
  const widthOf = (column: number): number => Math.max(...table.map((cells) => cells[column]?.length ?? 0));
  const lines = table.map((cells) =>
    cells
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
  printLines(process.stdout, lines);
}

export function define(command: Command): void {
  command.description("Lists a cluster's modules, and says of each that is not ready why.");
  addClusterFlags(command);
  command.addOption(outputOption());
  addExamples(command, ['fairlead module list', 'fairlead module list -o json']);
  command.action(list);
}
