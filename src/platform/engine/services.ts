/** What the runners of a leader share. */
import { formatDiagnostic } from '../../manifests/diagnostic.ts';
import type { HelmServices } from '../helm/release.ts';
import { discoverHooks } from '../hooks/discover.ts';
import { Hooks, type HookServices } from '../hooks/hooks.ts';
import type { Owner } from '../hooks/run.ts';
import type { Handlers } from '../webhooks/handlers.ts';

export interface Services extends HookServices, HelmServices {
  /** Fairlead's own. */
  readonly version: string;
  /** Replaces an owner's webhooks, and registers them. Rejects if it has some that the API server cannot reach. */
  readonly publish: (owner: string, handlers: Handlers) => Promise<void>;
}

/** The queue of a module's runs and its removal, and of the global stages. */
export const CONVERGE_QUEUE = 'converge';

export interface Loaded {
  readonly hooks: Hooks;
  readonly settingsChecks: readonly string[];
}

export async function loadHooks(
  services: Services,
  owner: Owner,
  onChange: () => void,
  signal: AbortSignal,
): Promise<Loaded> {
  const { sandbox, log } = services;
  const { hooks, settingsChecks, warnings } = await discoverHooks(sandbox, owner, signal);
  for (const warning of warnings) log.warn({ module: owner.name }, `${owner.name}: ${formatDiagnostic(warning)}`);
  // A readiness hook reads its Module from the API server, for which an isolated one has no credentials.
  const usable = hooks.filter(({ isReadiness }) => !isReadiness || !sandbox.isIsolated);
  return { hooks: new Hooks(services, owner, usable, onChange), settingsChecks };
}

/** Its webhooks answer from the first: an earlier leader may have registered them, and its own hooks' writes meet them. */
export async function startHooks(
  { publish }: Services,
  name: string,
  hooks: Hooks,
  signal: AbortSignal,
): Promise<void> {
  const { handlers } = hooks;
  await publish(name, { ...handlers, isStarting: true });
  await hooks.start(signal);
  await publish(name, handlers);
}
