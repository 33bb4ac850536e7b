import path from 'node:path';
import type { Command } from 'commander';
import { toBytes } from '../../gotemplate/index.ts';
import { InvalidInput, sortDiagnostics } from '../../manifests/diagnostic.ts';
import { readManifests } from '../../manifests/parse.ts';
import { checkRoutes } from '../../router/check.ts';
import { preview } from '../../router/template/preview.ts';
import {
  addExamples,
  addInputFlags,
  outputOption,
  stateDirOption,
  type InputFlags,
  type OutputFlags,
} from '../options.ts';
import { destinationCaIn, routerObjects } from '../router-objects.ts';
import { addRouterFlags, type RouterFlags } from '../router-options.ts';
import { printJson, printLines, printWarnings } from '../terminal.ts';

type Flags = InputFlags & OutputFlags & RouterFlags & { readonly stateDir: string; readonly only?: string };

function choose(files: ReadonlyMap<string, string>, only: string | undefined, template: string): [string, string][] {
  const chosen = [...files].filter(([name]) => only === undefined || only === name || only === path.basename(name));
  if (chosen.length > 0) return chosen;
  throw new InvalidInput([
    { file: template, message: `it writes no ${only ?? 'file'}, only ${[...files.keys()].join(', ')}` },
  ]);
}

async function render(flags: Flags): Promise<void> {
  const settings = { ...flags.router.settings, workDir: flags.stateDir };
  const { template } = settings;
  if (!template)
    throw new InvalidInput([{ file: 'error: --template is missing', message: 'name the Go template to render' }]);
  const manifests = await readManifests(flags.filename);
  const faults = manifests.withProblems([]);
  if (faults.length > 0) throw new InvalidInput(faults);

  const [objects, destinationCa] = [
    routerObjects(manifests),
    await destinationCaIn(settings.materials.destinationCaPath),
  ];
  const { errors, warnings } = checkRoutes(objects, settings, destinationCa);
  printWarnings(sortDiagnostics([...manifests.warnings, ...[...errors, ...warnings].map(manifests.locate)]));
  const warn = (message: string): void => printLines(process.stderr, [`warning: ${message}`]);
  const files = preview(objects, {
    settings,
    template,
    destinationCa,
    log: { info: () => undefined, warn, error: warn },
  });

  const chosen = choose(files, flags.only, template.file);
  if (flags.output === 'json') return printJson({ files: Object.fromEntries(chosen) });
  const shown = chosen.map(([name, text]) =>
    chosen.length > 1 ? `==> ${name} <==\n${text.replace(/[^\n]$/, '$&\n')}` : text,
  );
  process.stdout.write(toBytes(shown.join('\n')));
}

export function define(command: Command): void {
  command.description(
    'Prints the files that a Go template makes of some Routes and Ingresses. It needs no cluster, and writes nothing.',
  );
  addInputFlags(command);
  command.option('--only <name>', 'print this one of its files').addOption(outputOption()).addOption(stateDirOption());
  addRouterFlags(command, 'render');
  addExamples(command, [
    'fairlead router render -f sites/ --template haproxy-config.template',
    'kubectl get routes,services,endpointslices -A -o yaml | fairlead router render -f - --template t --only haproxy.config',
  ]);
  command.action(render);
}
