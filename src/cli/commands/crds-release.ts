import type { Command } from 'commander';
import { VALIDATION_WEBHOOK } from '../../api/crds/webhook.ts';
import { connect } from '../../kube/client.ts';
import { releaseObjects } from '../../kube/crds.ts';
import { NODE_FINALIZER } from '../../kube/routing.ts';
import { FINALIZER as INGRESS_FINALIZER } from '../../operators/ingress/names.ts';
import { FINALIZER as ROLLOUT_FINALIZER } from '../../operators/routing/reconciler.ts';
import { FINALIZERS as PLATFORM_FINALIZERS } from '../../platform/kinds.ts';
import { unregisterWebhooks } from '../../platform/webhooks/unregister.ts';
import { addPartFlag, chosenKinds, type PartFlags } from '../crd-options.ts';
import { addExamples } from '../options.ts';

const FINALIZERS = [ROLLOUT_FINALIZER, NODE_FINALIZER, INGRESS_FINALIZER, ...Object.values(PLATFORM_FINALIZERS)];

async function release(flags: PartFlags, command: Command): Promise<void> {
  const kinds = chosenKinds(flags, command);
  const client = await connect(process.env);
  try {
    for (const kind of kinds)
      process.stdout.write(`${kind.kind}: ${await releaseObjects(client, kind, FINALIZERS)} released\n`);
    if (kinds.includes(VALIDATION_WEBHOOK))
      process.stdout.write(`Webhook configurations: ${await unregisterWebhooks(client)} deleted\n`);
  } finally {
    client.close();
  }
}

export function define(command: Command): void {
  command.description(
    "Takes Fairlead's finalizers off every object, so that deleting one does not wait for a controller that has been " +
      "uninstalled, and deletes the platform's webhook configurations. A controller that runs puts both back.",
  );
  addPartFlag(command);
  addExamples(command, ['fairlead crds release', 'fairlead crds release --only ingress']);
  command.action(release);
}
