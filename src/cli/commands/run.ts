import type { Command } from 'commander';
import { formatDiagnostic, InvalidInput } from '../../manifests/diagnostic.ts';
import { followManifests } from '../../manifests/follow.ts';
import type { Manifests } from '../../manifests/parse.ts';
import type { Host } from '../../node/host.ts';
import { changeLog } from '../../node/keeper/change-log.ts';
import { Keeper } from '../../node/keeper/keeper.ts';
import { isHostResource } from '../../node/resolve/declaration.ts';
import { describeSkipped } from '../../node/resolve/host.ts';
import { ownerFolder } from '../../node/state/record.ts';
import { propose } from '../../node/target.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import type { RouterObject } from '../../router/objects.ts';
import type { Router } from '../../router/router.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import { addLogFlags, loggerFor, stopOnSignals, type LogFlags } from '../daemon.ts';
import { addChangeFlags, addExamples, addHostFlags, addInputFlags, targetOptions } from '../options.ts';
import { openHost, type ProposalFlags } from '../proposal.ts';
import { routerObjects } from '../router-objects.ts';
import { addRouterFlags, routerSettings, type RouterFlags } from '../router-options.ts';

type Flags = ProposalFlags & RouterFlags & LogFlags;

const RESYNC_MS = 60_000;
const MAX_LOGGED_ERRORS = 50;

/** HAProxy starts with the first Route, and then stays. */
function lazyRouter(flags: Flags, log: Logger): Pick<Router, 'replaceAll' | 'stop'> {
  let router: Router | undefined;
  return {
    async replaceAll(objects: readonly RouterObject[]) {
      if (router) await router.replaceAll(objects);
      else if (objects.some(({ kind }) => kind === 'Route')) {
        const { startRouter } = await import('../../router/router.ts');
        router = await startRouter({
          settings: routerSettings(flags, ownerFolder(flags.stateDir, flags.ownerId)),
          objects,
          log,
        });
      }
    },
    stop: async () => router?.stop(),
  };
}

async function serve(
  host: Host,
  first: Manifests,
  edits: AsyncIterable<Manifests>,
  flags: Flags,
  log: Logger,
  stop: AbortController,
): Promise<void> {
  const keeper = new Keeper(host, { observer: changeLog(log), resyncMs: RESYNC_MS });
  const router = lazyRouter(flags, log);
  let latest = first;
  let lastGood = first;

  const routeHost = (manifests: Manifests): Promise<void> =>
    keeper.exclusively(async () => {
      const proposal = await propose(host, manifests, targetOptions(flags));
      for (const warning of proposal.warnings) log.warn(formatDiagnostic(warning));
      for (const skipped of proposal.skipped) log.info(describeSkipped(skipped));
      lastGood = manifests;
      if (manifests !== first) queue.add('router');
      await keeper.enforce(proposal);
    });
  const refuse = (error: unknown): void => {
    if (!(error instanceof InvalidInput)) throw error;
    for (const each of error.diagnostics.slice(0, MAX_LOGGED_ERRORS)) log.error(formatDiagnostic(each));
    log.error({ errors: error.diagnostics.length }, 'the files are not valid, so the last good state stays in force');
  };
  const queue = new WorkQueue<'kernel' | 'router'>({
    reconcile: (key) =>
      key === 'kernel' ? routeHost(latest).catch(refuse) : router.replaceAll(routerObjects(lastGood)),
    onError: (key, error, retryInMs) => log.error({ retryInMs }, `cannot update the ${key}: ${messageOf(error)}`),
    concurrency: 2,
    firstRetryMs: 1000,
  });

  const running = Promise.all([keeper.run(stop.signal), queue.run(stop.signal)]);
  try {
    await routeHost(first);
    await router.replaceAll(routerObjects(first));
    log.info(`ready: following ${flags.filename.join(', ')}`);
    for await (latest of edits) queue.add('kernel');
    log.info("stopping; the kernel's routing stays in place");
  } finally {
    stop.abort();
    await running;
    await router.stop();
  }
}

async function run(flags: Flags): Promise<void> {
  const log = loggerFor(flags);
  const stop = stopOnSignals();
  const onWaiting = (file: string): void => log.warn(`waiting for ${file}, which is still open for writing`);
  const edits = followManifests(flags.filename, { signal: stop.signal, onWaiting });
  try {
    const first = await edits.next();
    if (first.done) return;
    // Serving Routes alone needs no privilege.
    const host = await openHost(first.value, flags, first.value.resources.some(isHostResource) ? 'write' : 'hold');
    await serve(host, first.value, edits, flags, log, stop).finally(() => host.close());
  } finally {
    await edits.return(undefined);
  }
}

export function define(command: Command): void {
  command.description(
    "Routes this host from files: the kernel's routing, and HTTP through HAProxy where there are Routes. " +
      'It follows edits and repairs drift. Stopping it leaves the routing in the kernel.',
  );
  addInputFlags(command);
  addChangeFlags(command);
  addHostFlags(command);
  addLogFlags(command);
  addRouterFlags(command);
  addExamples(command, [
    'sudo fairlead run -f /etc/fairlead --node-label role=edge',
    'sudo fairlead run -f edge.yaml -f sites/ --bind-address 198.51.100.11',
    'fairlead run -f sites/ --http-port 8080 --state-dir ~/.fairlead',
  ]);
  command.action(run);
}
