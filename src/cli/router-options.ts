/** The router's flags and variables, as commands use them. */
import path from 'node:path';
import type { Command } from 'commander';
import { DEFAULT_SETTINGS, type RouterSettings } from '../router/settings.ts';
import type { TableSettings } from '../router/table.ts';
import type { Logger } from '../telemetry/log.ts';
import { addFlags, Given, type Setting } from './router-flags/given.ts';
import { IGNORED } from './router-flags/ignored.ts';
import { portsOf } from './router-flags/ports.ts';
import { accessLogOf, buffersOf, httpOf, materialsOf, timeoutsOf, tlsOf } from './router-flags/proxying.ts';
import { tableSettingsOf } from './router-flags/routing.ts';
import {
  ADMISSION,
  CLUSTER,
  HTTP,
  LOGS,
  PROCESS,
  ROUTE_DEFAULTS,
  STATS,
  TEMPLATE,
  TIMEOUTS,
  TLS,
} from './router-flags/table.ts';
import { templateOf } from './router-flags/template.ts';

export interface AdmissionFlags {
  readonly tableSettings: TableSettings;
}

export interface RouterFlags {
  readonly router: { readonly settings: Omit<RouterSettings, 'workDir'>; readonly warnings: readonly string[] };
  /** The node of a router in a cluster, or empty. */
  readonly ownNode: string;
  readonly updateStatus: boolean;
  readonly watchEndpoints: boolean;
  /** In milliseconds. */
  readonly resyncInterval: number;
  /** An absolute path. */
  readonly workingDir: string | undefined;
}

/** By their heading in `--help`. */
type Groups = Readonly<Record<string, readonly Setting[]>>;

const SHUTDOWN_DELAY_MS = 45_000;
const RESYNC_MS = 1_800_000;

const ROUTING: Groups = { 'Which routes are served:': Object.values({ ...ADMISSION, ...ROUTE_DEFAULTS }) };
const SERVING: Groups = {
  'Router:': [PROCESS, TIMEOUTS, HTTP, LOGS].flatMap((group) => Object.values<Setting>(group)).concat(IGNORED),
  'TLS:': Object.values(TLS),
  ...ROUTING,
  "The router's health and metrics:": Object.values(STATS),
  'With a template of your own:': Object.values(TEMPLATE),
};

/** Each setting, and the one without which it does nothing. */
const DEPENDENT: readonly (readonly [Setting, Setting])[] = [
  [TLS.clientCa, TLS.clientCertificates],
  [TLS.clientCrl, TLS.clientCertificates],
  [TLS.clientSubject, TLS.clientCertificates],
  [HTTP.compressedTypes, HTTP.compression],
  [HTTP.uniqueIdFormat, HTTP.uniqueIdHeader],
  [LOGS.format, LOGS.address],
  ...Object.values<Setting>(TEMPLATE).flatMap((setting) =>
    setting === TEMPLATE.workingDir ? [] : [[setting, TEMPLATE.file] as const],
  ),
];

/** Bad values end the command before its action, which finds what `read` made of them among its flags. */
function addGroups(command: Command, groups: Groups, read: (given: Given) => AdmissionFlags | RouterFlags): void {
  for (const [heading, settings] of Object.entries(groups)) addFlags(command.optionsGroup(heading), settings);
  // With a wider column of flags, commander stops wrapping the descriptions.
  command.configureHelp({ optionTerm: ({ flags }) => flags.replace(' [bool]', '') });
  command.optionsGroup('Options:').hook('preAction', () => {
    const given = new Given(Object.values(groups).flat(), command.opts(), process.env);
    for (const [name, value] of Object.entries(read(given))) command.setOptionValue(name, value);
  });
}

function warningsOf(given: Given): string[] {
  // A template or its script may read any variable.
  const ignored = IGNORED.filter((setting) => (given.has(TEMPLATE.file) ? given.isFlag(setting) : given.has(setting)));
  const idle = DEPENDENT.filter(([setting, needed]) => given.has(setting) && !given.has(needed));
  return [
    ...ignored.map((setting) => `${given.nameOf(setting)} has no effect: ${setting.reason}`),
    ...idle.map(([setting, needed]) => `${given.nameOf(setting)} has no effect without ${given.nameOf(needed)}`),
  ];
}

function settingsOf(given: Given, fromFiles: boolean): Omit<RouterSettings, 'workDir'> {
  const noRouteStatus = given.get(PROCESS.noRouteStatus) ?? (given.has(HTTP.errorPage404) ? '404' : '503');
  return {
    ...tableSettingsOf(given, fromFiles),
    ...portsOf(given, fromFiles),
    ...buffersOf(given),
    name: given.get(CLUSTER.name) ?? DEFAULT_SETTINGS.name,
    canonicalHostname: given.get(CLUSTER.canonicalHostname) ?? '',
    proxyProtocol: given.get(PROCESS.proxyProtocol) ?? false,
    haproxyBinary: given.get(PROCESS.haproxy) ?? DEFAULT_SETTINGS.haproxyBinary,
    threads: given.get(PROCESS.threads),
    maxConnections: given.get(PROCESS.maxConnections) ?? DEFAULT_SETTINGS.maxConnections,
    noRouteStatus: noRouteStatus === '404' ? 404 : 503,
    shutdownDelayMs: given.get(PROCESS.shutdownDelay) ?? (fromFiles ? 0 : SHUTDOWN_DELAY_MS),
    drainTimeoutMs: given.get(PROCESS.drainTimeout) ?? DEFAULT_SETTINGS.drainTimeoutMs,
    hardStopAfterMs: given.get(PROCESS.hardStopAfter) || undefined,
    reloadIntervalMs: given.get(PROCESS.reloadInterval) ?? DEFAULT_SETTINGS.reloadIntervalMs,
    timeouts: timeoutsOf(given),
    http: httpOf(given),
    tls: tlsOf(given),
    materials: materialsOf(given, fromFiles),
    accessLog: accessLogOf(given),
  };
}

export function addAdmissionFlags(command: Command): void {
  addGroups(command, ROUTING, (given) => ({ tableSettings: tableSettingsOf(given, true) }));
}

export function tableSettings(flags: AdmissionFlags): TableSettings {
  return flags.tableSettings;
}

export function addRouterFlags(command: Command, name: 'router' | 'run' | 'render'): void {
  const groups = name !== 'router' ? SERVING : { 'In the cluster:': Object.values(CLUSTER), ...SERVING };
  addGroups(command, groups, (given): RouterFlags => {
    const workingDir = given.get(TEMPLATE.workingDir);
    return {
      router: {
        settings: { ...settingsOf(given, name !== 'router'), template: templateOf(given, name !== 'render') },
        warnings: warningsOf(given),
      },
      ownNode: given.get(CLUSTER.nodeName) ?? '',
      updateStatus: given.get(CLUSTER.updateStatus) ?? true,
      watchEndpoints: given.get(CLUSTER.watchEndpoints) ?? false,
      resyncInterval: given.get(CLUSTER.resyncInterval) || RESYNC_MS,
      workingDir: workingDir ? path.resolve(workingDir) : undefined,
    };
  });
  command.addHelpText(
    'after',
    "\nThe router takes all of the OpenShift router's variables: see docs/router-settings.md.",
  );
}

/** Logs the warnings, so a command calls it once. */
export function routerSettings({ router }: RouterFlags, workDir: string, log: Logger): RouterSettings {
  const { uplink, stats } = router.settings;
  for (const warning of router.warnings) log.warn(warning);
  if (uplink && stats?.host === '') {
    log.warn(`the stats port is open on every address, the uplink's too: give --listen-addr the node's own`);
  }
  return { ...router.settings, workDir };
}
