/** The flags of the platform's daemons. */
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { InvalidArgumentError, Option, type Command } from 'commander';
import packageJson from '../../package.json' with { type: 'json' };
import { PLATFORM_NAMESPACE } from '../api/module.ts';
import type { PlatformOptions, Port } from '../platform/controller.ts';
import type { WebhookAddress } from '../platform/webhooks/address.ts';
import type { ListenAddress } from '../telemetry/http.ts';
import { duration, listenAddress, listOf, wholeNumber } from './arguments.ts';
import { stateDirOption } from './options.ts';

export interface AdmissionFlags {
  readonly admissionAddress: ListenAddress;
  readonly admissionUrl?: WebhookAddress;
  readonly admissionService?: WebhookAddress;
}

export interface PlatformFlags extends AdmissionFlags {
  readonly stateDir: string;
  readonly modulesDir: readonly string[];
  readonly globalHooksDir?: string;
  readonly downloadedDir?: string;
  readonly hookTimeout: number;
  readonly scanInterval: number;
  readonly updateTimeout: number;
  readonly platformAddress: Port;
  readonly debugAddress?: readonly Port[];
  readonly image?: string;
}

/** The build puts it beside the folder of the chunks. */
export const RUNTIME_DIR = fileURLToPath(new URL('../runtime', import.meta.url));

const DEBUG_ADDRESSES = [':4204', '127.0.0.1:9652'];

function url(text: string): WebhookAddress {
  const parsed = URL.canParse(text.trim()) ? new URL(text.trim()) : undefined;
  if (parsed?.protocol === 'https:' && parsed.href === `${parsed.origin}/`) return { url: parsed };
  throw new InvalidArgumentError('It must be https://HOST:PORT, with no path.');
}

function service(text: string): WebhookAddress {
  const [, namespace = PLATFORM_NAMESPACE, name, port = '443'] =
    /^(?:([a-z0-9-]+)\/)?([a-z0-9-]+)(?::(\d+))?$/.exec(text.trim()) ?? [];
  if (!name) throw new InvalidArgumentError('It must be NAMESPACE/NAME:PORT.');
  return { service: { namespace, name, port: wholeNumber(1, 65535)(port) } };
}

function folders(text: string): string[] {
  return text.split(':').flatMap((dir) => (dir ? path.resolve(dir) : []));
}

function byDefault(address: string): Port {
  return { ...listenAddress(address), isDefault: true };
}

function timeOption(flag: string, variable: string, description: string, time: string): Option {
  const positive = (text: string): number => {
    if (duration(text) === 0) throw new InvalidArgumentError('It must be above 0.');
    return duration(text);
  };
  return new Option(`${flag} <time>`, description).env(variable).argParser(positive).default(duration(time), time);
}

export function addressOption(flag: string, variable: string, description: string, address: string): Option {
  return new Option(`${flag} <host:port>`, description)
    .env(variable)
    .argParser(listenAddress)
    .default(byDefault(address), address);
}

export function addAdmissionFlags(command: Command, address: string): void {
  command
    .addOption(addressOption('--admission-address', 'ADMISSION_ADDRESS', 'serve webhooks here, over HTTPS', address))
    .addOption(
      new Option('--admission-service <namespace/name:port>', 'the Service by which the API server reaches them')
        .env('ADMISSION_SERVICE')
        .argParser(service),
    )
    .addOption(
      new Option('--admission-url <url>', 'or else their URL, such as https://192.0.2.10:4223')
        .env('ADMISSION_URL')
        .argParser(url)
        .conflicts('admissionService'),
    );
}

export function addPlatformFlags(command: Command): void {
  command
    .optionsGroup('For the platform:')
    .addOption(
      new Option('--modules-dir <folder>', 'the built-in modules; colons part several folders')
        .env('MODULES_DIR')
        .argParser(folders)
        .default(['/deckhouse/modules'], '/deckhouse/modules'),
    )
    .addOption(
      new Option('--global-hooks-dir <folder>', 'the global hooks (default: global-hooks, beside the modules)')
        .env('GLOBAL_HOOKS_DIR')
        .argParser((text) => path.resolve(text)),
    )
    .addOption(
      new Option(
        '--downloaded-dir <folder>',
        'where modules from registries go (default: downloaded, in the state folder)',
      )
        .env('DOWNLOADED_MODULES_DIR')
        .argParser((text) => path.resolve(text)),
    )
    .addOption(timeOption('--hook-timeout', 'HOOK_TIMEOUT', 'how long one run of a hook may take', '10m'))
    .addOption(timeOption('--scan-interval', 'SCAN_INTERVAL', 'how often channels and ModuleSources are read', '3m'))
    .addOption(timeOption('--update-timeout', 'UPDATE_TIMEOUT', 'how long a release has to become ready', '10m'))
    .addOption(stateDirOption())
    .addOption(addressOption('--platform-address', 'PLATFORM_ADDRESS', 'serve its health and metrics here', ':4222'))
    .addOption(
      new Option('--debug-address <host:port>', `serve the debug pages here (default: ${DEBUG_ADDRESSES.join()})`)
        .env('DEBUG_ADDRESS')
        .argParser(listOf(listenAddress)),
    );
  addAdmissionFlags(command, ':4223');
}

export function platformSettings(flags: PlatformFlags): Omit<PlatformOptions, 'log' | 'onLeading'> {
  const [first = '/'] = flags.modulesDir;
  return {
    version: packageJson.version,
    image: flags.image ?? '',
    env: process.env,
    stateDir: flags.stateDir,
    runtimeDir: RUNTIME_DIR,
    modulesDirs: flags.modulesDir,
    globalHooksDir: flags.globalHooksDir ?? path.join(first, '../global-hooks'),
    downloadedDir: flags.downloadedDir ?? path.join(flags.stateDir, 'downloaded'),
    hookTimeoutMs: flags.hookTimeout,
    scanIntervalMs: flags.scanInterval,
    updateTimeoutMs: flags.updateTimeout,
    openPort: flags.platformAddress,
    admissionPort: flags.admissionAddress,
    debugPorts: flags.debugAddress ?? DEBUG_ADDRESSES.map(byDefault),
    address: flags.admissionUrl ?? flags.admissionService,
  };
}
