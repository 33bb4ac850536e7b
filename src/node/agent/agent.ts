/** ipruler-agent's two modes. */
import { followManifests } from '../../manifests/follow.ts';
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { listen, type ListenAddress } from '../../telemetry/http.ts';
import type { Target } from '../host.ts';
import { followInput, resume, submitFiles, type Daemon } from '../keeper/daemon.ts';
import type { AccessSettings } from './access.ts';
import { saveBootScript } from './boot-script.ts';
import { requireIpruler } from './config.ts';
import type { Agent } from './operations.ts';
import { apiHandler } from './server.ts';

export interface AgentSettings {
  readonly mode: 'api' | 'ConfigBased';
  readonly api: ListenAddress;
  readonly access: AccessSettings;
  readonly configPath: string;
  /** Absent without persistence. */
  readonly bootScript: string | undefined;
}

/** The boot script follows whatever is kept, also after a rollback, and a failed write is tried again. */
function withPersistence(daemon: Daemon, file: string | undefined): { agent: Agent; running: Promise<void> } {
  const { steward, reporter, signal } = daemon;
  let saved: { target: Target; unproven: unknown } | undefined;
  const persist = async (): Promise<void> => {
    const { target, host } = steward;
    const { unproven } = host.record;
    if (file === undefined || !target || (target === saved?.target && unproven === saved.unproven)) return;
    await saveBootScript(file, host, target);
    saved = { target, unproven };
  };
  const queue = new WorkQueue<'script'>({
    reconcile: () => steward.exclusively(persist),
    onError: (_, error) => reporter.failed(error),
    firstRetryMs: 1000,
  });
  reporter.onKeeping = reporter.onObstructed = () => queue.add('script');
  return { agent: { ...daemon, persist }, running: queue.run(signal) };
}

/** With no stored state the kernel is left as it is: what is marked there may be from the boot script. */
async function serveApi(agent: Agent, { api, access }: AgentSettings): Promise<void> {
  const { steward, log, signal } = agent;
  // Begun before the port opens, so that it comes before any update, and /health answers meanwhile.
  const resumed = resume(agent);
  const close = await listen(api, apiHandler(agent, access));
  await resumed;
  log.info(`ready: listening on ${api.host}:${api.port}`);
  await untilAborted(signal);
  await steward.exclusively(() => Promise.resolve(close()));
}

/** A file that is missing or bad at the start is waited out, as one that turns bad is. */
async function followConfig(agent: Agent, { configPath }: AgentSettings): Promise<void> {
  const { log, signal } = agent;
  let ready = false;
  await resume(agent);
  await followInput(agent, followManifests([configPath], { signal, log }), async (manifests) => {
    await submitFiles(agent, requireIpruler(manifests));
    if (!ready) log.info(`ready: following ${configPath}`);
    ready = true;
  });
}

export async function runAgent(daemon: Daemon, settings: AgentSettings): Promise<void> {
  const { agent, running } = withPersistence(daemon, settings.bootScript);
  await (settings.mode === 'api' ? serveApi(agent, settings) : followConfig(agent, settings));
  await running;
}
