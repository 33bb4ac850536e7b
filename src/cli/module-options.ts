/** What the commands for modules and queues share. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { moduleName } from '../api/module-files.ts';
import { InvalidInput } from '../manifests/diagnostic.ts';
import { readSources } from '../manifests/sources.ts';
import { readDebugPage } from '../platform/debug/ask.ts';
import type { Imagined } from '../platform/offline/preview.ts';
import { notEmpty } from './arguments.ts';
import { addClusterFlags, connectTo, type ClusterFlags } from './cluster-options.ts';
import { stateDirOption } from './options.ts';

export interface LeaderFlags extends ClusterFlags {
  readonly stateDir: string;
}

export interface PreviewFlags {
  readonly filename?: readonly string[];
  readonly kubeVersion: string;
}

export function nameOfModule(text: string): string {
  const name = text.trim().toLowerCase();
  if (moduleName.safeParse(name).success) return name;
  throw new InvalidArgumentError("It must be a module's name, such as static-routing-manager.");
}

export function addLeaderFlags(command: Command): void {
  addClusterFlags(command);
  command.addOption(stateDirOption());
}

/** Whoever names a cluster means that one, and not a controller on this host. */
export function askLeader(page: string, flags: LeaderFlags): Promise<string> {
  const isElsewhere = flags.kubeconfig !== undefined || flags.context !== undefined;
  return readDebugPage(page, isElsewhere ? undefined : flags.stateDir, () => connectTo(flags));
}

export function addPreviewFlags(command: Command): void {
  command
    .addOption(
      new Option(
        '-f, --filename <path>',
        'ModuleConfigs, or values that hooks would set; repeat it for more',
      ).argParser((text, earlier: string[] | undefined) => [...(earlier ?? []), notEmpty(text)]),
    )
    .option('--kube-version <version>', "the cluster's version", notEmpty, '1.33.0');
}

export async function imagine({ filename = [], kubeVersion }: PreviewFlags): Promise<Imagined> {
  const { version } = packageJson;
  const { sources, errors } = await readSources(filename);
  if (errors.length > 0) throw new InvalidInput(errors);
  return {
    version,
    image: process.env.FAIRLEAD_IMAGE || `registry.example.com/fairlead:${version}`,
    kubernetesVersion: kubeVersion.replace(/^v/, ''),
    sources,
  };
}
