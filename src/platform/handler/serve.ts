/** `webhook-handler`. Every replica serves and registers the same, so none leads. */
import type { Client } from '../../kube/client.ts';
import { Discovery } from '../../kube/discovery.ts';
import { untilAborted } from '../../reconcile/queue.ts';
import { HEALTHY, listen, metricsReply, NOT_FOUND, send, type ListenAddress } from '../../telemetry/http.ts';
import type { Logger } from '../../telemetry/log.ts';
import { Counter, Gauge, Histogram, Registry } from '../../telemetry/metrics.ts';
import { keepAuthority } from '../authority.ts';
import { Identity } from '../identity.ts';
import { ensureCrds, ensureNamespace, persevere } from '../installation.ts';
import { valueAt } from '../json.ts';
import { clientConfigOf, hostOf, type WebhookAddress } from '../webhooks/address.ts';
import { NO_HANDLERS, type Handlers } from '../webhooks/handlers.ts';
import { Registrar } from '../webhooks/registrar.ts';
import { WebhookServer, type ServerOptions } from '../webhooks/server.ts';
import { loadConversion, loadValidation } from './load.ts';
import { Resources } from './resources.ts';

export interface HandlerOptions {
  readonly log: Logger;
  readonly version: string;
  readonly runtimeDir: string;
  readonly listenAddress: ListenAddress;
  readonly address: WebhookAddress;
  readonly metricsAddress: ListenAddress;
}

const NAME = 'webhook-handler';

function meter(registry: Registry, kinds: () => readonly Resources[]): ServerOptions['onAnswered'] {
  const common = { labelNames: ['path'], registers: [registry] };
  const seconds = new Histogram({
    ...common,
    name: 'fairlead_webhook_review_seconds',
    help: 'How long a review took.',
    buckets: [0.001, 0.002, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 30],
  });
  const reviews = new Counter({
    ...common,
    name: 'fairlead_webhook_reviews_total',
    help: 'Reviews, by result: allowed, denied, converted or failed.',
    labelNames: ['path', 'result'],
  });
  new Gauge({
    ...common,
    name: 'fairlead_webhook_ready',
    help: "1 while a resource's newest generation is served.",
    labelNames: ['kind', 'name'],
    collect() {
      this.reset();
      for (const { kind, problems } of kinds())
        for (const [name, problem] of problems) this.set({ kind, name }, Number(!problem));
    },
  });
  return (path, answer, took) => {
    const allowed = valueAt(answer, 'response', 'allowed');
    const other = valueAt(answer, 'response', 'convertedObjects') ? 'converted' : 'failed';
    reviews.inc({ path, result: allowed === undefined ? other : allowed ? 'allowed' : 'denied' });
    seconds.observe({ path }, took);
  };
}

export async function serveWebhookResources(
  client: Client,
  options: HandlerOptions,
  signal: AbortSignal,
): Promise<void> {
  const { log, version, runtimeDir, address } = options;
  const [registry, identity] = [new Registry(), new Identity([hostOf(address)])];
  const server = new WebhookServer({ log, onAnswered: meter(registry, () => kinds) });
  const registrar = new Registrar(client, {
    server: { name: NAME, clientConfig: (path) => clientConfigOf(address, identity.ca ?? '', path) },
    log,
    types: ['Validating'],
    handlersOf: (owner) => (kinds.some((kind) => kind.lacks(owner)) ? NO_HANDLERS : server.handlersOf(owner)),
  });
  const publish = async (owner: string, handlers: Handlers | undefined): Promise<void> => {
    server.set(owner, handlers);
    await registrar.register(owner, signal);
  };
  const shared = { client, discovery: new Discovery(client), log, runtimeDir, publish };
  const kinds: readonly Resources[] = [
    new Resources('ValidationWebhook', loadValidation, shared),
    new Resources('ConversionWebhook', loadConversion, shared),
  ];

  let isReady = false;
  const closers: (() => void)[] = [];
  try {
    closers.push(await listen(options.listenAddress, server.listener, () => identity.context));
    closers.push(
      await listen(options.metricsAddress, ({ url }, response) => {
        isReady ||= kinds.every(({ hasTriedAll }) => hasTriedAll);
        if (url === '/metrics') void metricsReply(registry).then((reply) => send(response, reply));
        else if (url === '/readyz' && !isReady) send(response, { status: 503, body: { message: 'it is starting' } });
        else send(response, ['/readyz', '/healthz', '/health'].includes(url ?? '') ? HEALTHY : NOT_FOUND);
      }),
    );
    const install = (): Promise<void> =>
      ensureNamespace(client, signal).then(() => ensureCrds(client, version, 'missing', signal));
    await persevere('find or create its namespace and CRDs', log, install, signal);

    const parts: Promise<void>[] = [];
    const hasCertificate = new Promise<void>((resolve) => {
      const use = async (...[authority]: Parameters<Identity['renew']>): Promise<void> => {
        await identity.renew(authority);
        for (const owner of server.owners) registrar.repair(owner);
        resolve();
      };
      parts.push(keepAuthority(client, `${NAME}-ca`, log, use, signal));
    });
    await Promise.race([hasCertificate, untilAborted(signal)]);
    log.info(`serving webhook resources, for the API server to reach at ${hostOf(address)}`);
    parts.push(...kinds.map((kind) => kind.run(signal)));
    // Before the resources are known, the registrar would take each for gone.
    await Promise.race([Promise.all(kinds.map(({ informer }) => informer.synced)), untilAborted(signal)]);
    await Promise.all([...parts, registrar.run(signal)]);
  } finally {
    for (const close of closers) close();
  }
}
