import path from 'node:path';
import type { Command } from 'commander';
import { quote } from '../../api/fields.ts';
import { formatIp } from '../../api/ip.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { InvalidInput } from '../../manifests/diagnostic.ts';
import { followManifests } from '../../manifests/follow.ts';
import type { Manifests } from '../../manifests/parse.ts';
import type { Reporter } from '../../node/keeper/reporter.ts';
import { followInput, resume, submitFiles, withDaemon, type Daemon } from '../../node/keeper/daemon.ts';
import { isHostResource } from '../../node/resolve/declaration.ts';
import { uplinkKey } from '../../node/resolve/tables.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import type { RouterObject } from '../../router/objects.ts';
import type { Router } from '../../router/router.ts';
import type { RouterSettings } from '../../router/settings.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { inspect } from '../../telemetry/inspection.ts';
import { addDaemonFlags, daemonOptions, stopOnSignals, type DaemonFlags } from '../daemon.ts';
import { addChangeFlags, addExamples, addHostFlags, addInputFlags, targetOptions } from '../options.ts';
import { openHost, type ProposalFlags } from '../proposal.ts';
import { asksForRoutes, routerObjects } from '../router-objects.ts';
import { addRouterFlags, routerSettings, type RouterFlags } from '../router-options.ts';

type Flags = ProposalFlags & RouterFlags & DaemonFlags;

/** The daemon's router, for those who ask on the control socket. */
interface Routing {
  router?: Router;
  /** Why there is none, though there should be. */
  absence?: string;
}

const RESYNC_MS = 60_000;

/** A misspelt name would leave the router listening nowhere. */
function requireUplink({ resources, errors }: Manifests, name: string | undefined): void {
  const names = resources.flatMap((each) => (each.kind === 'Uplink' ? [each.metadata.name] : []));
  if (name === undefined || names.includes(name) || errors.length > 0) return;
  const message = `the files have no Uplink named ${quote(name)}${didYouMean(name, names)}`;
  throw new InvalidInput([{ file: '--uplink', message }]);
}

/** The addresses are those that the last pass found in force, so they follow DHCP, edits and rollbacks alike. */
function bindToUplink(router: Router, name: string | undefined, { uplinks }: Reporter): void {
  if (name === undefined) return;
  const state = uplinks.find(({ uplink }) => uplink.origin === uplinkKey(name));
  const whyNone = state ? `${state.dev} has none` : 'the files have no such Uplink for this node';
  router.setAddresses(state?.addresses.map(formatIp) ?? [], whyNone);
}

/** A start that fails leaves nothing behind, so that it can be tried again. */
async function startRouter(
  settings: RouterSettings,
  objects: readonly RouterObject[],
  { log, reporter }: Daemon,
): Promise<Router> {
  const { Router } = await import('../../router/router.ts');
  const router = await Router.open({ settings, log, podUid: process.env.POD_UID });
  try {
    await router.replaceAll(objects);
    bindToUplink(router, settings.uplink, reporter);
    await router.start();
    return router;
  } catch (error) {
    await router.stop();
    throw error;
  }
}

async function answer({ router, absence }: Routing, topic: string, question: unknown): Promise<object | null> {
  if (router) return inspect(router.inspectors, topic, question);
  if (absence) throw new Error(absence);
  return null;
}

async function serve(
  daemon: Daemon,
  routing: Routing,
  first: Manifests,
  edits: AsyncIterable<Manifests>,
  flags: Flags,
): Promise<void> {
  const { log, steward, reporter, signal } = daemon;
  const settings = routerSettings(flags, path.join(flags.workingDir ?? steward.host.folder, 'router'), log);
  let lastValid = first;
  const rebind = (): void => routing.router && bindToUplink(routing.router, settings.uplink, reporter);
  reporter.onObstructed = rebind;

  // HAProxy starts with the first route, and then stays. Whoever asks for the stats port or a template wants it now.
  const updateRouter = async (): Promise<void> => {
    const objects = routerObjects(lastValid);
    if (routing.router) return routing.router.replaceAll(objects);
    const isWanted = settings.stats || settings.template || asksForRoutes(objects, settings.shard);
    routing.absence = isWanted ? (routing.absence ?? 'its router is starting') : undefined;
    if (!isWanted) return;
    routing.router = await startRouter(settings, objects, daemon).catch((error: unknown) => {
      routing.absence = `its router cannot start: ${messageOf(error)}`;
      throw error;
    });
    rebind();
  };
  const queue = new WorkQueue<'router'>({
    reconcile: updateRouter,
    onError: (_, error, retryInMs) => log.error({ retryInMs }, `cannot update the router: ${messageOf(error)}`),
    firstRetryMs: 1000,
  });

  // Before the kernel is touched, since bad input changes nothing.
  requireUplink(first, settings.uplink);
  if (Object.values(settings.materials).some(Boolean)) {
    await (await import('../../router/materials.ts')).checkMaterials(settings);
  }
  if (settings.template) (await import('../../router/template/setup.ts')).checkTemplate(settings, settings.template);
  await resume(daemon);
  await submitFiles(daemon, first);
  await updateRouter();
  log.info(`ready: following ${flags.filename.join(', ')}`);
  const submit = (manifests: Manifests): Promise<void> =>
    submitFiles(daemon, manifests, {
      onValid() {
        lastValid = manifests;
        queue.add('router');
      },
    });
  await Promise.all([followInput(daemon, edits, submit), queue.run(signal)]).finally(() => routing.router?.stop());
}

async function run(flags: Flags): Promise<void> {
  const routing: Routing = {};
  const options = {
    ...daemonOptions(flags),
    ...targetOptions(flags),
    resyncMs: RESYNC_MS,
    answer: answer.bind(undefined, routing),
  };
  const edits = followManifests(flags.filename, { signal: options.stop.signal, log: options.log });
  try {
    const first = await edits.next();
    if (first.done) return;
    // Not before: reading a pipe cannot be interrupted, and there was nothing to wind down.
    stopOnSignals(options.stop);
    // Serving Routes alone needs no privilege.
    const host = await openHost(first.value, flags, first.value.resources.some(isHostResource) ? 'write' : 'hold');
    await withDaemon(host, options, (daemon) => serve(daemon, routing, first.value, edits, flags)).finally(() =>
      host.close(),
    );
  } finally {
    await edits.return(undefined);
  }
}

export function define(command: Command): void {
  command.description(
    "Routes this host from files: the kernel's routing, and HTTP and TLS through HAProxy where there are " +
      'Routes or Ingresses. It follows edits and repairs drift. Stopping it leaves the routing in the kernel.',
  );
  addInputFlags(command);
  addChangeFlags(command);
  addHostFlags(command);
  addDaemonFlags(command);
  addRouterFlags(command, 'run');
  addExamples(command, [
    'sudo fairlead run -f /etc/fairlead --node-label role=edge --probe 192.0.2.1:22',
    'sudo fairlead run -f edge.yaml -f sites/ --bind-address 198.51.100.11',
    'sudo fairlead run -f dmz.yaml -f sites/ --uplink dmz',
    'fairlead run -f sites/ --http-port 8080 --state-dir ~/.fairlead',
  ]);
  command.action(run);
}
