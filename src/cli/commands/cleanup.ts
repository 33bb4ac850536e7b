import type { Command } from 'commander';
import { Host, type HostOptions } from '../../node/host.ts';
import { emptyState } from '../../node/model.ts';
import { agree, execute, report, type ExecuteFlags } from '../execute.ts';
import { addExamples, addHostFlags, addOutputFlags } from '../options.ts';

async function cleanup(flags: HostOptions & ExecuteFlags): Promise<void> {
  const host = await Host.open(flags, 'write');
  try {
    const memory = { node: host.record.node, tables: host.record.tables, origins: new Map() };
    const survey = await host.survey({ desired: emptyState(), memory, adopt: false, prune: true });
    report(await execute(host, await agree(host, survey, flags)), [], flags);
  } finally {
    host.close();
  }
}

export function define(command: Command): void {
  command.description('Removes the rules, routes and VLANs of one owner ID, and nothing else.');
  command.option('-y, --yes', 'do not ask before deleting');
  addOutputFlags(command);
  addHostFlags(command);
  addExamples(command, ['sudo fairlead cleanup', 'sudo fairlead cleanup --owner-id 219 --yes']);
  command.action(cleanup);
}
