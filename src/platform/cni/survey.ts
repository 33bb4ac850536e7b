/** Reads what a migration's next step depends on. */
import * as z from 'zod';
import { CNIS } from '../../api/cni-migration.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list-watch.ts';
import { MODULE_CONFIGS, MODULES } from '../kinds.ts';
import { configurationKind } from '../webhooks/registration.ts';
import { DAEMON_SETS, daemonSetOf, ENDPOINT_SLICES, moduleOf, PODS, type Migration, type Pod } from './kinds.ts';
import type { Seen } from './phases.ts';

const IGNORED = 'fairlead.io/ignore-webhooks';
const FIRST_STATUS_MS = 15_000;

const words = z.array(z.string()).default([]);
const webhooks = z
  .array(
    z.object({
      failurePolicy: z.string().optional(),
      clientConfig: z.object({ service: z.object({ namespace: z.string(), name: z.string() }).optional() }),
      rules: z.array(z.object({ apiGroups: words, resources: words })).default([]),
    }),
  )
  .default([]);

export async function surveyModules(
  client: Client,
  signal?: AbortSignal,
): Promise<Pick<Seen, 'modules' | 'configured'>> {
  const found = await Promise.all(
    CNIS.map(async (cni) => {
      const ref = { name: moduleOf(cni) };
      const [module, config] = await Promise.all([
        client.get(MODULES, ref, signal),
        client.get(MODULE_CONFIGS, ref, signal),
      ]);
      const isOn =
        module?.status?.conditions?.some(
          ({ type, status }) => type === 'EnabledByModuleManager' && status === 'True',
        ) ?? false;
      return { cni, module, isOn, isConfigured: config?.spec.enabled === true };
    }),
  );
  return {
    modules: new Map(found.flatMap(({ cni, module, isOn }) => (module ? [[cni, isOn] as const] : []))),
    configured: found.filter(({ isConfigured }) => isConfigured).map(({ cni }) => cni),
  };
}

async function surveyWebhooks(
  client: Client,
  { metadata, status }: Migration,
  signal: AbortSignal,
): Promise<Pick<Seen, 'strictWebhooks' | 'absentWebhooks'>> {
  const [strict, absent] = [new Set<string>(), new Set<string>()];
  const ignored = metadata.annotations?.[IGNORED]?.split(',').map((name) => name.trim()) ?? [];
  const kinds =
    status?.phase === 'Preparing' || status?.phase === 'RestartingPods' ? (['Validating', 'Mutating'] as const) : [];
  for (const configuration of (
    await Promise.all(kinds.map((type) => listAll(client, configurationKind(type), {}, signal)))
  ).flat()) {
    const { name } = configuration.metadata;
    for (const {
      failurePolicy,
      clientConfig: { service },
      rules,
    } of ignored.includes(name) ? [] : webhooks.parse(configuration.webhooks)) {
      if (!service) continue;
      const isOnPods = rules.some(
        ({ apiGroups, resources }) =>
          apiGroups.some((group) => ['', '*'].includes(group)) &&
          resources.some((each) => /^(pods|\*)(\/(\*|eviction|binding|status))?$/.test(each)),
      );
      if (isOnPods && failurePolicy !== 'Ignore') strict.add(name);
      const slices = await listAll(
        client,
        ENDPOINT_SLICES,
        { namespace: service.namespace, labelSelector: `kubernetes.io/service-name=${service.name}` },
        signal,
      );
      if (
        slices.length > 0 &&
        !slices.some(({ endpoints }) => endpoints?.some(({ conditions }) => conditions?.ready !== false))
      )
        absent.add(name);
    }
  }
  return { strictWebhooks: [...strict], absentWebhooks: [...absent] };
}

/** A pod with no status yet is given the time that a kubelet takes to report. */
function lacksImage({ metadata, status }: Pod): boolean {
  const all = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  if (all.length === 0) return Date.now() < Date.parse(metadata.creationTimestamp ?? '') + FIRST_STATUS_MS;
  return !all.some(({ imageID }) => imageID) || all.some(({ state }) => state?.waiting?.reason?.includes('Image'));
}

async function surveyImages(client: Client, { spec, status }: Migration, signal: AbortSignal): Promise<string[]> {
  if (status?.phase !== 'EnablingTargetCNI') return [];
  const { namespace, name } = daemonSetOf(spec.targetCNI);
  const isOwn = ({ metadata }: Pod): boolean => !!metadata.ownerReferences?.some((owner) => owner.name === name);
  const pods = await listAll(client, PODS, { namespace }, signal);
  return pods.filter((pod) => isOwn(pod) && lacksImage(pod)).map(({ metadata }) => metadata.name);
}

export async function survey(client: Client, migration: Migration, signal: AbortSignal): Promise<Omit<Seen, 'nodes'>> {
  const sets = Promise.all(
    CNIS.map(async (cni) => [cni, await client.get(DAEMON_SETS, daemonSetOf(cni), signal)] as const),
  );
  const [modules, hooks, daemonSets] = await Promise.all([
    surveyModules(client, signal),
    surveyWebhooks(client, migration, signal),
    sets,
  ]);
  // After the DaemonSets, so that every pod which they count is seen.
  const unpulled = await surveyImages(client, migration, signal);
  return { ...modules, ...hooks, daemonSets: new Map(daemonSets), unpulled };
}
