import { Option, type Command } from 'commander';
import { dump } from 'js-yaml';
import { definitionOf } from '../../api/crds/definition.ts';
import { CUSTOM_KINDS } from '../../api/crds/kinds.ts';
import { addExamples } from '../options.ts';
import { printJson } from '../terminal.ts';

function printCrds({ output }: { readonly output: 'yaml' | 'json' }): void {
  const items = CUSTOM_KINDS.map(definitionOf);
  if (output === 'json') return printJson({ apiVersion: 'v1', kind: 'List', items });
  process.stdout.write(items.map((item) => dump(item, { noRefs: true, lineWidth: 120 })).join('---\n'));
}

export function define(command: Command): void {
  command
    .description("Prints the CustomResourceDefinitions that Fairlead needs in a cluster. They apply over Deckhouse's.")
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['yaml', 'json']).default('yaml'),
    );
  addExamples(command, [
    'fairlead crds | kubectl apply -f -',
    "fairlead crds -o json | jq -r '.items[].metadata.name'",
  ]);
  command.action(printCrds);
}
