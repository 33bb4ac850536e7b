/** The settings of a router that is driven by the user's template. */
import path from 'node:path';
import { TEMPLATE_DEFAULTS, type TemplateSettings } from '../../router/settings.ts';
import type { Given, Setting } from './given.ts';
import { ADMISSION, CLUSTER, LOGS, PROCESS, TEMPLATE, TLS } from './table.ts';

/** Templates read these from their variables. */
const PASSED_ON: readonly Setting[] = [PROCESS.maxConnections, TLS.ciphers, TLS.strictSni, ADMISSION.allowWildcards];

function resolved(file: string | undefined): string | undefined {
  return file ? path.resolve(file) : undefined;
}

function variablesOf(given: Given): TemplateSettings['env'] {
  const env = { ...process.env };
  for (const setting of PASSED_ON) {
    if (setting.variable && given.isFlag(setting)) env[setting.variable] = String(given.get(setting));
  }
  return env;
}

/** `runs` is whether the proxy is to be reloaded, and not only its files shown. */
export function templateOf(given: Given, runs: boolean): TemplateSettings | undefined {
  const file = given.get(TEMPLATE.file);
  if (!file) return undefined;
  const [script, masterSocket] = [resolved(given.get(TEMPLATE.script)), resolved(given.get(TEMPLATE.masterSocket))];
  if (runs && !script && !masterSocket) given.refuse(TEMPLATE.file, `it needs ${given.nameOf(TEMPLATE.script)}.`);
  const [namespace, name] = [
    given.get(TEMPLATE.peerNamespace),
    given.get(CLUSTER.name) ?? process.env.ROUTER_SERVICE_NAME,
  ];
  return {
    ...{ file, script, masterSocket, env: variablesOf(given) },
    dialect: given.get(TEMPLATE.dialect),
    workingDir: resolved(given.get(TEMPLATE.workingDir)),
    atOpenShiftHome: false,
    intervalMs: given.get(TEMPLATE.interval) ?? TEMPLATE_DEFAULTS.intervalMs,
    reloadTimeoutMs: given.get(TEMPLATE.timeout) || TEMPLATE_DEFAULTS.reloadTimeoutMs,
    includeUdp: given.get(TEMPLATE.includeUdp) ?? false,
    peerService: namespace && name ? `${namespace}/${name}` : undefined,
    captures: {
      requestHeaders: given.get(LOGS.requestHeaders) ?? [],
      responseHeaders: given.get(LOGS.responseHeaders) ?? [],
      cookie: given.get(LOGS.cookie),
    },
    manager: given.get(TEMPLATE.manager)
      ? {
          commitInterval: given.get(TEMPLATE.commitInterval),
          blueprintRoutePoolSize: given.get(TEMPLATE.poolSize),
          maxDynamicServers: given.get(TEMPLATE.maxDynamicServers),
        }
      : undefined,
    blueprints: {
      namespace: given.get(TEMPLATE.blueprintNamespace) ?? '',
      labels: given.get(TEMPLATE.blueprintLabels) ?? '',
    },
  };
}
