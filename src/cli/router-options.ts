/** The router's flags. */
import path from 'node:path';
import { Option, type Command } from 'commander';
import { DEFAULT_SETTINGS, type AdmissionPolicy, type RouterSettings } from '../router/settings.ts';
import { duration, ipAddress, listOf, notEmpty, wholeNumber } from './arguments.ts';

export interface AdmissionFlags {
  readonly allowWildcardRoutes?: boolean;
  readonly disableNamespaceOwnershipCheck?: boolean;
  readonly allowedDomains?: readonly string[];
  readonly deniedDomains?: readonly string[];
  readonly routerDomain?: string;
  readonly hostnameTemplate?: string;
}

export interface RouterFlags extends AdmissionFlags {
  readonly bindAddress?: readonly string[];
  readonly httpPort: number;
  readonly haproxy: string;
  readonly noRouteStatus: string;
  readonly drainTimeout: number;
}

export function addAdmissionFlags(command: Command): void {
  const domains = listOf((text) => text.toLowerCase());
  command
    .optionsGroup('Which Routes are admitted:')
    .option('--allow-wildcard-routes', 'admit Routes with wildcardPolicy: Subdomain')
    .option('--disable-namespace-ownership-check', 'let several namespaces share a host')
    .option('--allowed-domains <list>', 'admit only hosts in these domains', domains)
    .option('--denied-domains <list>', 'refuse hosts in these domains', domains)
    .option('--router-domain <domain>', "the domain that follows a Route's subdomain")
    .option('--hostname-template <template>', 'the host of a Route without one: ${name}-${namespace}.example.com')
    .optionsGroup('Options:');
}

export function addRouterFlags(command: Command): void {
  const noRoute = new Option('--no-route-status <code>', 'the answer when no Route matches').choices(['503', '404']);
  // Commander reads a leading "no-" as the negation of another flag.
  noRoute.negate = false;
  command
    .optionsGroup('Router:')
    .option('--bind-address <address>', 'listen on this address; repeat it for more (default: all)', listOf(ipAddress))
    .option('--http-port <port>', 'the port for HTTP', wholeNumber(1, 65535), DEFAULT_SETTINGS.httpPort)
    .addOption(noRoute.default(String(DEFAULT_SETTINGS.noRouteStatus)))
    .addOption(
      new Option('--drain-timeout <time>', 'how long a stop waits for requests in flight')
        .argParser(duration)
        .default(DEFAULT_SETTINGS.drainTimeoutMs, `${DEFAULT_SETTINGS.drainTimeoutMs / 1000}s`),
    )
    .addOption(
      new Option('--haproxy <path>', 'the HAProxy to run')
        .env('FAIRLEAD_HAPROXY')
        .argParser(notEmpty)
        .default(DEFAULT_SETTINGS.haproxyBinary),
    );
  addAdmissionFlags(command);
}

export function admissionPolicy(flags: AdmissionFlags): AdmissionPolicy {
  const {
    allowWildcardRoutes = false,
    allowedDomains = [],
    deniedDomains = [],
    routerDomain = '',
    hostnameTemplate = '',
  } = flags;
  const namespaceOwnershipCheck = !flags.disableNamespaceOwnershipCheck;
  return {
    allowWildcardRoutes,
    namespaceOwnershipCheck,
    allowedDomains,
    deniedDomains,
    routerDomain,
    hostnameTemplate,
  };
}

export function routerSettings(flags: RouterFlags, ownerFolder: string): RouterSettings {
  return {
    ...DEFAULT_SETTINGS,
    workDir: path.join(ownerFolder, 'router'),
    bindAddresses: [...new Set(flags.bindAddress)],
    httpPort: flags.httpPort,
    haproxyBinary: flags.haproxy,
    noRouteStatus: flags.noRouteStatus === '404' ? 404 : 503,
    drainTimeoutMs: flags.drainTimeout,
    policy: admissionPolicy(flags),
  };
}
