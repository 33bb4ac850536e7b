/** A router on a Kubernetes API, from its start to its end. */
import type { Client } from '../../kube/client.ts';
import { tokenReviewer } from '../../kube/tokens.ts';
import { untilAborted } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import { Router } from '../router.ts';
import type { RouterSettings } from '../settings.ts';
import { Reporter } from './reporter.ts';
import { Source } from './source.ts';
import { UplinkSource } from './uplink.ts';

export interface ClusterOptions {
  readonly client: Client;
  readonly settings: RouterSettings;
  /** The node that it runs on. Only an uplink needs it. */
  readonly node: string;
  readonly updateStatus: boolean;
  readonly watchEndpoints: boolean;
  readonly resyncIntervalMs: number;
  readonly env: NodeJS.ProcessEnv;
  readonly log: Logger;
  readonly onReady: () => void;
}

/** Serves until the signal, and then through the shutdown delay and the drain. */
export async function serveCluster(options: ClusterOptions, stop: AbortSignal): Promise<void> {
  const { client, settings, log } = options;
  const router = await Router.open({
    settings,
    log,
    reviewToken: tokenReviewer(client, {
      resourceAttributes: { verb: 'get', group: 'route.openshift.io', resource: 'routers', subresource: 'metrics' },
    }),
    podUid: options.env.POD_UID,
    onLive: (transitions) => reporter?.live(transitions),
  });
  const uplink =
    settings.uplink === undefined
      ? undefined
      : new UplinkSource({
          ...options,
          router,
          uplink: settings.uplink,
          onMove: (come, gone) => reporter?.uplinkChanged(come, gone),
        });
  const source: Source = new Source({
    ...options,
    router,
    shard: settings.shard,
    readsNodes: uplink !== undefined,
    onRoute: (now, before) => reporter?.routes.changed(now, before),
    onIngress: (now, before) => reporter?.ingressChanged(now, before),
    onSlice: (now, before) => reporter?.sliceChanged(now, before),
  });
  const reporter: Reporter | undefined = options.updateStatus
    ? new Reporter({
        ...options,
        source,
        owns: (object) => router.owns(object),
        bound: () => router.addresses,
        addressesOn: uplink?.addressesOn.bind(uplink),
      })
    : undefined;

  const drained = new AbortController();
  const watching = Promise.all([source.run(drained.signal), uplink?.run(drained.signal)]);
  const stopped = untilAborted(stop);
  try {
    log.info(`reading the cluster at ${client.address.host}:${client.address.port}`);
    const known = Promise.all([source.synced(), uplink?.addressed]);
    if (!(await Promise.race([known, stopped]))) return;
    await router.start();
    options.onReady();
    log.info(`ready: router ${settings.name} serves the cluster's routes`);
    await (reporter?.run(stop) ?? stopped);
  } finally {
    await router.stop().finally(() => drained.abort());
    await watching;
  }
}
