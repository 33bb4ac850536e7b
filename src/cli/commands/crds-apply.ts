import type { Command } from 'commander';
import packageJson from '../../../package.json' with { type: 'json' };
import { definitionOf } from '../../api/crds/definition.ts';
import { connect } from '../../kube/client.ts';
import { applyDefinition } from '../../kube/crds.ts';
import { notEmpty } from '../arguments.ts';
import { addPartFlag, chosenKinds, type PartFlags } from '../crd-options.ts';
import { addExamples } from '../options.ts';

async function apply(flags: PartFlags & { readonly fieldManager: string }, command: Command): Promise<void> {
  const kinds = chosenKinds(flags, command);
  const client = await connect(process.env);
  try {
    for (const kind of kinds)
      process.stdout.write(
        `${await applyDefinition(client, definitionOf(kind), packageJson.version, flags.fieldManager)}\n`,
      );
  } finally {
    client.close();
  }
}

export function define(command: Command): void {
  command.description(
    "Creates or upgrades the CRDs in KUBECONFIG's cluster. One from a later Fairlead is left as it is.",
  );
  addPartFlag(command);
  command.option('--field-manager <name>', 'the manager of the fields that it applies', notEmpty, 'fairlead');
  addExamples(command, ['fairlead crds apply', 'fairlead crds apply --only routing']);
  command.action(apply);
}
