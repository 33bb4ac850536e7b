/** Reads what a migration's next step depends on. */
import * as z from 'zod';
import { CNIS } from '../../api/cni-migration.ts';
import type { Client } from '../../kube/client.ts';
import { listAll } from '../../kube/list-watch.ts';
import { MODULE_CONFIGS, MODULES } from '../kinds.ts';
import { configurationKind } from '../webhooks/registration.ts';
import { DAEMON_SETS, daemonSetOf, ENDPOINT_SLICES, moduleOf, type Migration } from './kinds.ts';
import type { Seen } from './phases.ts';

const IGNORED = 'fairlead.io/ignore-webhooks';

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

export async function survey(client: Client, migration: Migration, signal: AbortSignal): Promise<Omit<Seen, 'nodes'>> {
  const sets = Promise.all(
    CNIS.map(async (cni) => [cni, await client.get(DAEMON_SETS, daemonSetOf(cni), signal)] as const),
  );
  const [modules, hooks, daemonSets] = await Promise.all([
    surveyModules(client, signal),
    surveyWebhooks(client, migration, signal),
    sets,
  ]);
  return { ...modules, ...hooks, daemonSets: new Map(daemonSets) };
}
