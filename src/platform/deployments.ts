/** The platform's own Deployments: their replicas, and the privileges that isolation takes. */
import { CORE_MODULE, PLATFORM_NAMESPACE } from '../api/module.ts';
import type { Client } from '../kube/client.ts';
import { Informer } from '../kube/informer.ts';
import { WorkQueue } from '../reconcile/queue.ts';
import { messageOf } from '../telemetry/errors.ts';
import type { Logger } from '../telemetry/log.ts';
import type { JsonObject } from './json.ts';
import { DEPLOYMENTS, FIELD_MANAGER, type Deployment } from './kinds.ts';

export interface Wishes {
  /** Undefined where no ModuleConfig says, and then the chart's value holds. */
  readonly highAvailability: boolean | undefined;
  readonly isIsolated: boolean;
}

export const HANDLER = 'webhook-handler';
const NAMES = [CORE_MODULE, HANDLER];
/** While the replicas are set here, it holds those that the chart had set. The chart reads it too. */
const CHART_REPLICAS = 'fairlead.io/chart-replicas';
const CAPABILITIES = ['SYS_ADMIN', 'SYS_CHROOT'];
/** A user other than root gets capabilities only from a file. This copy of setpriv has them, and hands them on. */
const ISOLATING = [
  'setpriv-isolate',
  '--inh-caps=+sys_admin,+sys_chroot',
  '--ambient-caps=+sys_admin,+sys_chroot',
  'fairlead',
];

export function isOwn({ metadata }: Deployment): boolean {
  return metadata.labels?.['app.kubernetes.io/name'] === 'fairlead';
}

function scaling({ metadata, spec }: Deployment, { highAvailability }: Wishes): JsonObject | undefined {
  const [now, charts] = [spec.replicas ?? 1, metadata.annotations?.[CHART_REPLICAS]];
  // Whoever has scaled it to nothing is repairing something.
  if (now === 0 || (highAvailability === undefined && charts === undefined)) return undefined;
  const replicas = highAvailability === undefined ? Number(charts) || 1 : highAvailability ? 2 : 1;
  const kept = highAvailability === undefined ? null : (charts ?? String(now));
  if (replicas === now && kept === charts) return undefined;
  return { metadata: { annotations: { [CHART_REPLICAS]: kept } }, spec: { replicas } };
}

function isolating({ metadata, spec }: Deployment, { isIsolated }: Wishes): JsonObject | undefined {
  const container = spec.template.spec.containers.find(({ name }) => name === CORE_MODULE);
  if (metadata.name !== CORE_MODULE || !container || (container.command?.[0] === ISOLATING[0]) === isIsolated)
    return undefined;
  const securityContext = {
    allowPrivilegeEscalation: isIsolated,
    capabilities: { add: isIsolated ? CAPABILITIES : null },
    // The runtime's own profile forbids every mount.
    appArmorProfile: isIsolated ? { type: 'Unconfined' } : null,
  };
  const changed = { name: CORE_MODULE, command: isIsolated ? ISOLATING : null, securityContext };
  return { spec: { template: { spec: { containers: [changed] } } } };
}

/** Strategic merge patches. None for a Deployment that is not Fairlead's. */
export function patchesFor(deployment: Deployment, wishes: Wishes): JsonObject[] {
  const patches = isOwn(deployment) ? [scaling(deployment, wishes), isolating(deployment, wishes)] : [];
  return patches.filter((patch) => patch !== undefined);
}

export class OwnDeployments {
  readonly informer: Informer<Deployment>;
  readonly #work: WorkQueue<string>;

  /** `wishes` gives undefined until they are known. */
  constructor(client: Client, log: Logger, wishes: () => Wishes | undefined, onChange: () => void) {
    const foreign = new Set<string>();
    this.#work = new WorkQueue({
      reconcile: async (name, signal) => {
        const [deployment, wanted] = [this.informer.get(name, PLATFORM_NAMESPACE), wishes()];
        if (!deployment || !wanted) return;
        const { uid } = deployment.metadata;
        if (!isOwn(deployment) && !foreign.has(uid))
          log.warn(`the Deployment ${name} is left alone: it lacks the label app.kubernetes.io/name=fairlead`);
        if (!isOwn(deployment)) foreign.add(uid);
        const options = { type: 'strategic-merge', fieldManager: FIELD_MANAGER } as const;
        for (const patch of patchesFor(deployment, wanted))
          this.informer.observe(await client.patch(DEPLOYMENTS, deployment.metadata, patch, options, signal));
      },
      onError: (name, error) => log.warn(`cannot change the Deployment ${name}: ${messageOf(error)}`),
      firstRetryMs: 1000,
    });
    this.informer = new Informer(client, DEPLOYMENTS, {
      namespace: PLATFORM_NAMESPACE,
      log,
      onChange: () => (this.wake(), onChange()),
    });
  }

  wake(): void {
    for (const name of NAMES) this.#work.add(name);
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all([this.informer.run(signal), this.#work.run(signal)]);
  }
}
