/** `plan --cluster`. It is loaded only when asked for, since a host's plan needs no Kubernetes client. */
import type { Manifests } from '../manifests/parse.ts';
import { clusterResources, planCluster } from '../trace/plan/cluster.ts';
import { clusterPlanJson } from '../trace/plan/json.ts';
import type { IdRange } from '../trace/plan/objects.ts';
import { openOnce } from '../trace/status/reading.ts';
import { openRouting } from '../trace/status/routing-view.ts';
import { connectTo, type ClusterFlags } from './cluster-options.ts';
import { clusterPlanLines } from './cluster-plan-text.ts';
import { EXIT } from './exit.ts';
import type { OutputFlags } from './options.ts';
import { paintFor, printJson, printLines, printWarnings } from './terminal.ts';

type Flags = ClusterFlags & OutputFlags & { readonly exitCode?: boolean };

export async function showClusterPlan(manifests: Manifests, tableIds: IdRange, flags: Flags): Promise<void> {
  // Bad input is reported even to someone who has no cluster.
  clusterResources(manifests);
  printWarnings(manifests.warnings);
  const client = await connectTo(flags);
  const view = await openRouting(openOnce(client)).finally(() => client.close());
  const plan = planCluster(view(), manifests, tableIds);
  const differs = plan.conflicts.length > 0 || plan.objects.some(({ action }) => action !== 'none');
  if (flags.exitCode && differs) process.exitCode = EXIT.changes;
  if (flags.output === 'json') printJson(clusterPlanJson(plan));
  else printLines(process.stdout, clusterPlanLines(plan, paintFor(process.stdout), flags.full));
}
