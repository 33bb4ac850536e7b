import type { Command } from 'commander';
import { connect } from '../../kube/client.ts';
import { releaseObjects } from '../../kube/crds.ts';
import { NODE_FINALIZER } from '../../kube/routing.ts';
import { FINALIZER as INGRESS_FINALIZER } from '../../operators/ingress/names.ts';
import { FINALIZER as ROLLOUT_FINALIZER } from '../../operators/routing/reconciler.ts';
import { addPartFlag, chosenKinds, type PartFlags } from '../crd-options.ts';
import { addExamples } from '../options.ts';

const FINALIZERS = [ROLLOUT_FINALIZER, NODE_FINALIZER, INGRESS_FINALIZER];

async function release(flags: PartFlags, command: Command): Promise<void> {
  const kinds = chosenKinds(flags, command);
  const client = await connect(process.env);
  try {
    for (const kind of kinds)
      process.stdout.write(`${kind.kind}: ${await releaseObjects(client, kind, FINALIZERS)} released\n`);
  } finally {
    client.close();
  }
}

export function define(command: Command): void {
  command.description(
    "Takes Fairlead's finalizers off every object, so that deleting one does not wait for a controller that has been " +
      'uninstalled. A controller that runs puts them back.',
  );
  addPartFlag(command);
  addExamples(command, ['fairlead crds release', 'fairlead crds release --only ingress']);
  command.action(release);
}
