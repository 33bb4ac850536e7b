import { Option, type Command } from 'commander';
import { dump } from 'js-yaml';
import { definitionOf } from '../../api/crds/definition.ts';
import { addPartFlag, chosenKinds, type PartFlags } from '../crd-options.ts';
import { addExamples } from '../options.ts';
import { printJson } from '../terminal.ts';

interface Flags extends PartFlags {
  readonly output: 'yaml' | 'json';
}

function printCrds(flags: Flags, command: Command): void {
  const items = chosenKinds(flags, command).map(definitionOf);
  if (flags.output === 'json') return printJson({ apiVersion: 'v1', kind: 'List', items });
  process.stdout.write(items.map((item) => dump(item, { noRefs: true, lineWidth: 120 })).join('---\n'));
}

export function define(command: Command): void {
  command
    .description(
      "Prints the CustomResourceDefinitions that Fairlead needs in a cluster. They apply over Deckhouse's. " +
        'OpenShift, MicroShift and a running Deckhouse serve some of these kinds themselves: use --only routing there.',
    )
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['yaml', 'json']).default('yaml'),
    );
  addPartFlag(command);
  addExamples(command, [
    'fairlead crds | kubectl apply -f -',
    'fairlead crds --only routing | oc apply -f -',
    'fairlead crds apply --help',
    'fairlead crds release --help',
    "fairlead crds -o json | jq -r '.items[].metadata.name'",
  ]);
  command.action(printCrds);
}
