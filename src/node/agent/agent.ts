/** ipruler-agent's two modes. */
import { followManifests } from '../../manifests/follow.ts';
import { untilAborted, WorkQueue } from '../../reconcile/queue.ts';
import { listen, type ListenAddress } from '../../telemetry/http.ts';
import type { Target } from '../host.ts';
import { followInput, submitFiles, type Daemon } from '../keeper/daemon.ts';
import type { AccessSettings } from './access.ts';
import { saveBootScript } from './boot-script.ts';
import { loadPosted, parsePosted, requireIpruler } from './config.ts';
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
  let saved: Target | undefined;
  const persist = async (): Promise<void> => {
    const { target, host } = steward;
    if (file === undefined || !target || target === saved) return;
    await saveBootScript(file, host, target);
    saved = target;
  };
  const queue = new WorkQueue<'script'>({
    reconcile: () => steward.exclusively(persist),
    onError: (_, error) => reporter.failed(error),
    firstRetryMs: 1000,
  });
  reporter.onKeeping = () => queue.add('script');
  return { agent: { ...daemon, persist }, running: queue.run(signal) };
}

/** With no stored config the kernel is left as it is: what is marked there may be from the boot script. */
async function serveApi(agent: Agent, { api, access }: AgentSettings): Promise<void> {
  const { steward, log, signal } = agent;
  // Queued before the port opens, so that it comes before any update, and /health answers meanwhile.
  const resume = (): Promise<void> =>
    steward.exclusively(async () => {
      const text = steward.target ? undefined : await loadPosted(steward.host.folder);
      if (text === undefined) await steward.keepRestored();
      else await steward.submit(await parsePosted(text), { resumed: true });
    });
  const queue = new WorkQueue<'resume'>({
    reconcile: resume,
    onError: (_, error) => agent.reporter.failed(error),
    firstRetryMs: 1000,
  });
  queue.add('resume');
  const resuming = queue.run(signal);
  const close = await listen(api, apiHandler(agent, access));
  await queue.idle();
  log.info(`ready: listening on ${api.host}:${api.port}`);
  await untilAborted(signal);
  await resuming;
  await steward.exclusively(() => Promise.resolve(close()));
}

/** A file that is missing or bad at the start is waited out, as one that turns bad is. */
async function followConfig(agent: Agent, { configPath }: AgentSettings): Promise<void> {
  const { log, signal } = agent;
  let ready = false;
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
