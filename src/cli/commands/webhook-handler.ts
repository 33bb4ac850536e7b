import { isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import type { Command } from 'commander';
import packageJson from '../../../package.json' with { type: 'json' };
import { PLATFORM_NAMESPACE } from '../../api/module.ts';
import { connect, type Client } from '../../kube/client.ts';
import { serveWebhookResources } from '../../platform/handler/serve.ts';
import type { WebhookAddress } from '../../platform/webhooks/address.ts';
import type { ListenAddress } from '../../telemetry/http.ts';
import { addLogFlags, loggerFor, stopOnSignals, type LogFlags } from '../daemon.ts';
import { addExamples } from '../options.ts';
import { addAdmissionFlags, addressOption, RUNTIME_DIR, type AdmissionFlags } from '../platform-options.ts';

type Flags = AdmissionFlags & LogFlags & { readonly metricsAddress: ListenAddress };

/** A pod has the chart's Service. Otherwise only an API server on this very host is sure to reach it. */
function obviousAddress(client: Client, { host, port }: ListenAddress): WebhookAddress | undefined {
  if (process.env.KUBERNETES_SERVICE_HOST && !process.env.KUBECONFIG)
    return { service: { namespace: PLATFORM_NAMESPACE, name: 'webhook-handler', port: 443 } };
  const own = Object.values(networkInterfaces()).flatMap((addresses = []) => addresses.map(({ address }) => address));
  const name = ['', '0.0.0.0', '::'].includes(host) ? client.address.host : host;
  return own.includes(client.address.host)
    ? { url: new URL(`https://${isIPv6(name) ? `[${name}]` : name}:${port}`) }
    : undefined;
}

async function handle(flags: Flags, command: Command): Promise<void> {
  const client = await connect(process.env);
  const { admissionAddress: listenAddress, metricsAddress } = flags;
  const address = flags.admissionUrl ?? flags.admissionService ?? obviousAddress(client, listenAddress);
  if (!address)
    command.error('error: say how the API server reaches this process, with --admission-url or --admission-service');
  const stop = new AbortController();
  stopOnSignals(stop);
  const own = { log: loggerFor(flags), version: packageJson.version, runtimeDir: RUNTIME_DIR };
  await serveWebhookResources(client, { ...own, listenAddress, metricsAddress, address }, stop.signal).finally(() => {
    stop.abort();
    client.close();
  });
}

export function define(command: Command): void {
  command.description(
    "Runs the Python of a cluster's ValidationWebhooks and ConversionWebhooks, and registers them with its API server. " +
      `In a pod, the default Service is ${PLATFORM_NAMESPACE}/webhook-handler:443.`,
  );
  addAdmissionFlags(command, ':9680');
  command.addOption(
    addressOption('--metrics-address', 'METRICS_ADDRESS_PORT', 'serve health and metrics here', ':9115'),
  );
  addLogFlags(command);
  addExamples(command, [
    'fairlead webhook-handler',
    'fairlead webhook-handler --admission-url https://192.0.2.10:9680',
  ]);
  command.action(handle);
}
