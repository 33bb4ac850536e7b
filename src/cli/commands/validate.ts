import { Option, type Command } from 'commander';
import { dormantRules } from '../../api/dormant.ts';
import { formatDiagnostic, sortDiagnostics } from '../../manifests/diagnostic.ts';
import { readManifests } from '../../manifests/parse.ts';
import { OWNER_IDS } from '../../node/ownership.ts';
import { isHostResource, type HostResource } from '../../node/resolve/declaration.ts';
import { checkForAnyHost, resolveHost, tablesFor, type Findings } from '../../node/resolve/host.ts';
import { updateIdentity } from '../../node/resolve/node.ts';
import { atOnce } from '../../reconcile/steps.ts';
import { checkRoutes } from '../../router/check.ts';
import { EXIT } from '../exit.ts';
import {
  addExamples,
  addInputFlags,
  outputOption,
  stateDirOption,
  type InputFlags,
  type OutputFlags,
} from '../options.ts';
import { plural } from '../../node/describe.ts';
import { addAdmissionFlags, tableSettings, type AdmissionFlags } from '../router-options.ts';
import { destinationCaIn, routerObjects } from '../router-objects.ts';
import { printJson, printLines, printWarnings } from '../terminal.ts';

type Flags = InputFlags & OutputFlags & AdmissionFlags & { readonly defaultDestinationCaPath?: string };

function checkRouting(
  resources: readonly HostResource[],
  { nodeName, nodeLabel, allowMainTableSync = false }: Flags,
): Findings {
  const tables = tablesFor(resources, new Map(), []);
  const options = { mark: OWNER_IDS.files, tables, allowMainTableSync };
  if (nodeName === undefined && nodeLabel === undefined) return atOnce(checkForAnyHost(resources, options));
  return atOnce(resolveHost(resources, updateIdentity({ name: '' }, nodeName, new Map(nodeLabel)), options));
}

async function validate(flags: Flags): Promise<void> {
  const manifests = await readManifests(flags.filename);
  const routing = checkRouting(manifests.resources.filter(isHostResource), flags);
  const routes = checkRoutes(
    routerObjects(manifests),
    tableSettings(flags),
    await destinationCaIn(flags.defaultDestinationCaPath),
  );
  const errors = sortDiagnostics(manifests.withProblems([...routing.errors, ...routes.errors]));
  const warnings = sortDiagnostics([
    ...manifests.warnings,
    ...[...routing.warnings, ...routes.warnings].map(manifests.locate),
  ]);
  const ruleSets = manifests.resources.filter((resource) => resource.kind === 'IPRuleSet');
  const dormant = ruleSets.flatMap(dormantRules).map(manifests.locate);
  if (errors.length > 0) process.exitCode = EXIT.invalid;
  if (flags.output === 'json') return printJson({ valid: errors.length === 0, errors, warnings, dormant });
  printLines(
    process.stderr,
    dormant.map((note) => formatDiagnostic(note, 'note: ')),
  );
  printWarnings(warnings);
  printLines(
    process.stderr,
    errors.map((error) => formatDiagnostic(error)),
  );
  const { resources, unused } = manifests;
  const skipped = unused.length > 0 ? `; skipped ${[...new Set(unused)].join(', ')}` : '';
  printLines(process.stdout, [
    errors.length > 0
      ? `${plural(errors.length, 'error')}.`
      : `Valid: ${plural(resources.length, 'resource')}${skipped}.`,
  ]);
}

export function define(command: Command): void {
  command.description(
    'Lists every error in the files, with its line and column, and notes the rules that Deckhouse leaves dormant. ' +
      'It reads neither the kernel nor the state folder.',
  );
  addInputFlags(command);
  // Accepted so that one set of flags serves every command.
  command.addOption(outputOption()).addOption(stateDirOption().hideHelp());
  addAdmissionFlags(command);
  command.addOption(
    new Option('--default-destination-ca-path <file>', 'the CA of the pods behind re-encrypting routes').env(
      'DEFAULT_DESTINATION_CA_PATH',
    ),
  );
  addExamples(command, ['fairlead validate -f edge.yaml', 'helm template ./chart | fairlead validate -f - -o json']);
  command.action(validate);
}
