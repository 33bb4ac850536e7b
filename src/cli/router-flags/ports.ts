/** Where the router listens. In a cluster it does as OpenShift's; from files it opens no more than it is asked for. */
import { DEFAULT_SETTINGS, type Credential, type RouterSettings, type StatsSettings } from '../../router/settings.ts';
import type { Given, Setting } from './given.ts';
import { CLUSTER, PROCESS, STATS, TEMPLATE } from './table.ts';

type Ports = Pick<RouterSettings, 'bindAddresses' | 'uplink' | 'httpPort' | 'httpsPort' | 'openHttps' | 'stats'>;

const WILDCARDS = { v4: ['0.0.0.0'], v6: ['::'], v4v6: ['0.0.0.0', '::'] };
const STATS_PORT = 1936;
const SERVER_THRESHOLD = 500;

/** A flag beats a variable, and otherwise the file beats the text. */
function credential(given: Given, plain: Setting<string>, file: Setting<string>): Credential | undefined {
  const [text, path] = [given.get(plain), given.get(file)];
  if (text && (!path || (given.isFlag(plain) && !given.isFlag(file)))) return { text };
  return path ? { path } : undefined;
}

function loginOf(given: Given): StatsSettings['login'] {
  const user = credential(given, STATS.user, STATS.userFile);
  const password = credential(given, STATS.password, STATS.passwordFile);
  if (user && password) return { user, password };
  if (user) given.refuse('text' in user ? STATS.user : STATS.userFile, 'it needs STATS_PASSWORD or its _FILE.');
  if (password) {
    given.refuse('text' in password ? STATS.password : STATS.passwordFile, 'it needs STATS_USERNAME or its _FILE.');
  }
  return undefined;
}

function statsOf(given: Given, fromFiles: boolean): StatsSettings | undefined {
  const address = given.get(STATS.address);
  const named = given.isFlag(STATS.port) && !given.isFlag(STATS.address) ? undefined : address?.port;
  const port = named ?? given.get(STATS.port) ?? (fromFiles && !given.get(STATS.type) ? 0 : STATS_PORT);
  if (port === 0) return undefined;
  const [certificatePath, keyPath] = [given.get(STATS.certificate), given.get(STATS.key)];
  if (keyPath && !certificatePath) given.refuse(STATS.key, `it needs ${given.nameOf(STATS.certificate)}.`);
  return {
    // To Go, and so in OpenShift's manifests, 0.0.0.0 stands for both families.
    host: address?.host.replace(/^0\.0\.0\.0$/, '') ?? '',
    port,
    login: loginOf(given),
    tls: certificatePath ? { certificatePath, keyPath: keyPath ?? certificatePath } : undefined,
    serverThreshold: given.get(STATS.serverThreshold) || SERVER_THRESHOLD,
  };
}

function whenToOpenHttps(given: Given, fromFiles: boolean, otherPorts: readonly number[]): Ports['openHttps'] {
  if (given.get(PROCESS.httpsPort) === 'off') return 'never';
  if (given.has(PROCESS.httpsPort) || !fromFiles) return 'always';
  if (otherPorts.includes(DEFAULT_SETTINGS.httpsPort)) return 'never';
  return otherPorts[0] === DEFAULT_SETTINGS.httpPort ? 'if-free' : 'if-needed';
}

function uplinkOf(given: Given, fromFiles: boolean): string | undefined {
  const uplink = given.get(PROCESS.uplink);
  if (uplink === undefined) return undefined;
  const refuse = (message: string): never => given.refuse(PROCESS.uplink, message);
  if (given.has(PROCESS.bindAddresses)) refuse('it gives the addresses to listen on, so leave out --bind-address.');
  if (given.has(TEMPLATE.file)) {
    refuse(`a template (${given.nameOf(TEMPLATE.file)}) has listeners of its own, which cannot follow an uplink.`);
  }
  if (!fromFiles && !given.get(CLUSTER.nodeName)) refuse('it needs NODE_NAME or --node-name.');
  return uplink;
}

export function portsOf(given: Given, fromFiles: boolean): Ports {
  const addresses = [...new Set(given.get(PROCESS.bindAddresses))];
  const families = given.get(PROCESS.families) ?? (fromFiles ? undefined : 'v4');
  const httpPort = given.get(PROCESS.httpPort) ?? DEFAULT_SETTINGS.httpPort;
  const named = given.get(PROCESS.httpsPort);
  const httpsPort = typeof named === 'number' ? named : DEFAULT_SETTINGS.httpsPort;
  const stats = statsOf(given, fromFiles);
  const openHttps = whenToOpenHttps(given, fromFiles, [httpPort, stats?.port ?? 0]);
  const ports: [Setting, string, number | undefined][] = [
    [PROCESS.httpPort, 'HTTP', httpPort],
    [PROCESS.httpsPort, 'HTTPS', openHttps === 'never' ? undefined : httpsPort],
    [stats?.port === given.get(STATS.address)?.port ? STATS.address : STATS.port, 'stats', stats?.port],
  ];
  for (const [setting, , port] of ports.toReversed()) {
    const rival = ports.find(([other, , its]) => other !== setting && port !== undefined && its === port);
    if (rival && given.has(setting)) given.refuse(setting, `${port} is the ${rival[1]} port too.`);
  }
  const uplink = uplinkOf(given, fromFiles);
  const bindAddresses = addresses.length > 0 || uplink || !families ? addresses : WILDCARDS[families];
  return { bindAddresses, uplink, httpPort, httpsPort, openHttps, stats };
}
