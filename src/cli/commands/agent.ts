import { Option, type Command } from 'commander';
import type { Prefix } from '../../api/ip.ts';
import { currentToken } from '../../node/agent/access.ts';
import { runAgent, type AgentSettings } from '../../node/agent/agent.ts';
import { BOOT_SCRIPT_PATH } from '../../node/agent/boot-script.ts';
import { Host } from '../../node/host.ts';
import { withDaemon } from '../../node/keeper/daemon.ts';
import { OWNER_IDS } from '../../node/ownership.ts';
import { messageOf } from '../../telemetry/errors.ts';
import {
  duration,
  ipAddress,
  listenAddress,
  listOf,
  notEmpty,
  prefix,
  truth,
  wholeNumber,
  wordOf,
} from '../arguments.ts';
import type { ClusterAgentFlags } from '../cluster-agent.ts';
import { addDaemonFlags, daemonOptions, stopOnSignals } from '../daemon.ts';
import { addExamples, addHostFlags } from '../options.ts';

interface Flags extends ClusterAgentFlags {
  readonly mode: AgentSettings['mode'] | 'kubernetes';
  readonly apiPort: number;
  readonly apiBindAddress: string;
  readonly apiTokenFile?: string;
  readonly apiAllowFrom?: readonly Prefix[];
  readonly configPath: string;
  readonly configReloadDurationSeconds: number;
  readonly enablePersistence: boolean;
  readonly bootScript: string;
  readonly allowMainTableSync: boolean;
}

/** ipruler takes a host name too. */
function bindAddress(text: string): string {
  return /^[a-z][\w.-]*$/i.test(text) ? text : ipAddress(text);
}

/** Deckhouse gives its intervals as a number of seconds. */
function interval(text: string): number {
  return Math.max(duration(/^\d+$/.test(text) ? `${text}s` : text), 1000);
}

async function agent(flags: Flags, command: Command): Promise<void> {
  const { mode, configPath, apiTokenFile: tokenFile, apiAllowFrom: allowFrom = [], allowMainTableSync } = flags;
  if (mode === 'kubernetes') return (await import('../cluster-agent.ts')).clusterAgent(flags, command);
  // There is no flag for it, since every user can read a command line.
  const access = { token: process.env.API_TOKEN?.trim() || undefined, tokenFile, allowFrom };
  if (access.token !== undefined && tokenFile !== undefined)
    command.error('error: set API_TOKEN or API_TOKEN_FILE, not both');
  const token =
    mode === 'api'
      ? await currentToken(access).catch((error: unknown) => command.error(`error: ${messageOf(error)}`))
      : undefined;
  const api = { host: flags.apiBindAddress, port: flags.apiPort };
  const settings = {
    mode,
    api,
    access,
    configPath,
    bootScript: flags.enablePersistence ? flags.bootScript : undefined,
  };
  const options = {
    ...daemonOptions(flags),
    resyncMs: flags.configReloadDurationSeconds * 1000,
    nodeLabel: new Map(),
    adopt: true,
    prune: true,
    allowMainTableSync,
  };
  if (mode === 'api' && token === undefined && allowFrom.length === 0) {
    options.log.warn('only this host can use the API: set API_TOKEN or API_ALLOW_FROM to let others in');
  }
  if (token !== undefined && allowFrom.length > 0)
    options.log.warn('API_ALLOW_FROM has no effect, since the token decides');
  stopOnSignals(options.stop);
  const host = await Host.open(flags, 'write');
  await withDaemon(host, options, (daemon) => runAgent(daemon, settings)).finally(() => host.close());
}

export function define(command: Command): void {
  const add = <T>(
    flag: string,
    variable: string,
    description: string,
    parse: (text: string, earlier: T) => T,
    byDefault?: T,
  ): Command => command.addOption(new Option(flag, description).env(variable).argParser(parse).default(byDefault));
  command.description(
    "Takes ipruler-agent's place, with its variables: it applies the config that is posted to it or that a file holds, " +
      'and keeps it in force. API_TOKEN in the environment makes the API demand that bearer token. ' +
      "With MODE=kubernetes it takes the place of Deckhouse's static-routing-manager agent, with owner ID 216.",
  );
  add('--mode <mode>', 'MODE', 'api, ConfigBased or kubernetes', wordOf(['api', 'ConfigBased', 'kubernetes']), 'api');
  add('--api-port <port>', 'API_PORT', 'the port of the API', wholeNumber(1, 65535), 9301);
  add('--api-bind-address <address>', 'API_BIND_ADDRESS', 'the address of the API', bindAddress, '0.0.0.0');
  add('--api-token-file <path>', 'API_TOKEN_FILE', 'a file with the bearer token that the API demands', notEmpty);
  add<Prefix[]>(
    '--api-allow-from <prefixes>',
    'API_ALLOW_FROM',
    'who may use the API with no token, besides this host',
    listOf(prefix),
  );
  add(
    '--config-path <path>',
    'CONFIG_PATH',
    'the file or folder that ConfigBased follows',
    notEmpty,
    './config/config.yaml',
  );
  add(
    '--config-reload-duration-seconds <n>',
    'CONFIG_RELOAD_DURATION_SECONDS',
    'the time between full passes',
    wholeNumber(1, 2_000_000),
    15,
  );
  add(
    '--enable-persistence [boolean]',
    'ENABLE_PERSISTENCE',
    'write a script that restores the routing at boot',
    truth,
    false,
  );
  add('--boot-script <path>', 'BOOT_SCRIPT_PATH', 'where that script goes', notEmpty, BOOT_SCRIPT_PATH);
  add(
    '--allow-main-table-sync [boolean]',
    'ALLOW_MAIN_TABLE_SYNC',
    'let table-hard-sync name the main, local or default table',
    truth,
    false,
  );
  add('--node-name <name>', 'NODE_NAME', "this node's name, for the kubernetes mode", notEmpty);
  add(
    '--health-address <host:port>',
    'PROBE_ADDRESS_PORT',
    'serve /healthz here, in the kubernetes mode',
    listenAddress,
  );
  add(
    '--periodic-reconcile-interval <time>',
    'PERIODIC_RECONCILE_INTERVAL',
    'the time between its full passes (default: 30s)',
    interval,
  );
  add('--requeue-interval <time>', 'REQUEUE_INTERVAL', 'its longest wait before a retry (default: 10s)', interval);
  addHostFlags(command, OWNER_IDS.ipruler);
  addDaemonFlags(command);
  addExamples(command, [
    'sudo fairlead agent   # then: curl --data-binary @config.yaml localhost:9301/update',
    'sudo API_TOKEN_FILE=/etc/fairlead/token PROBES=192.0.2.1:22 fairlead agent',
    'sudo MODE=ConfigBased CONFIG_PATH=/etc/fairlead/config.yaml ENABLE_PERSISTENCE=true fairlead agent',
    'sudo MODE=kubernetes NODE_NAME=edge-1 KUBECONFIG=/etc/fairlead/kubeconfig fairlead agent',
  ]);
  command.action(agent);
}
