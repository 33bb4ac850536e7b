import { Option, type Command } from 'commander';
import { dump } from 'js-yaml';
import { definitionOf } from '../../api/crds/definition.ts';
import { CUSTOM_KINDS, PARTS, type Part } from '../../api/crds/kinds.ts';
import { listOf, wordOf } from '../arguments.ts';
import { addExamples } from '../options.ts';
import { printJson } from '../terminal.ts';

interface Flags {
  readonly output: 'yaml' | 'json';
  readonly only?: readonly Part[];
}

function printCrds({ output, only = PARTS }: Flags, command: Command): void {
  if (only.length === 0) command.error(`error: --only needs one of ${PARTS.join(', ')}`);
  const items = PARTS.filter((part) => only.includes(part)).flatMap((part) => CUSTOM_KINDS[part].map(definitionOf));
  if (output === 'json') return printJson({ apiVersion: 'v1', kind: 'List', items });
  process.stdout.write(items.map((item) => dump(item, { noRefs: true, lineWidth: 120 })).join('---\n'));
}

export function define(command: Command): void {
  command
    .description(
      "Prints the CustomResourceDefinitions that Fairlead needs in a cluster. They apply over Deckhouse's. " +
        'OpenShift and MicroShift have Routes of their own: use --only routing there.',
    )
    .option('--only <list>', `the parts to print them for (default: ${PARTS.join(',')})`, listOf(wordOf(PARTS)))
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['yaml', 'json']).default('yaml'),
    );
  addExamples(command, [
    'fairlead crds | kubectl apply -f -',
    'fairlead crds --only routing | oc apply -f -',
    "fairlead crds -o json | jq -r '.items[].metadata.name'",
  ]);
  command.action(printCrds);
}
