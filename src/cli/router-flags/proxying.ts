/** The settings that shape what HAProxy does with traffic. */
import { existsSync } from 'node:fs';
import {
  DEFAULT_SETTINGS,
  type AccessLog,
  type HttpSettings,
  type MaterialSources,
  type RouterSettings,
  type Timeouts,
  type TlsSettings,
} from '../../router/settings.ts';
import type { Given } from './given.ts';
import { HTTP, LOGS, PROCESS, TIMEOUTS, TLS } from './table.ts';

const COMPRESSED_TYPES = ['text/html', 'text/plain', 'text/css'];
const UNIQUE_ID_FORMAT = '%{+X}o %ci:%cp_%fi:%fp_%Ts_%rt:%pid';
/** OpenShift mounts this in every pod. */
const SERVICE_CA = '/var/run/secrets/kubernetes.io/serviceaccount/service-ca.crt';

export function buffersOf(given: Given): Pick<RouterSettings, 'bufferSize' | 'maxRewriteSize'> {
  const bufferSize = given.get(PROCESS.bufferSize) ?? DEFAULT_SETTINGS.bufferSize;
  const reserve = given.get(PROCESS.maxRewriteSize) ?? DEFAULT_SETTINGS.maxRewriteSize;
  if (reserve >= bufferSize) {
    given.refuse(PROCESS.maxRewriteSize, `it must be below ${given.nameOf(PROCESS.bufferSize)}, ${bufferSize}.`);
  }
  // HAProxy never reserves more than half.
  return { bufferSize, maxRewriteSize: Math.min(reserve, Math.floor(bufferSize / 2)) };
}

export function timeoutsOf(given: Given): Timeouts {
  const of = (name: keyof Timeouts): number => given.get(TIMEOUTS[name]) ?? DEFAULT_SETTINGS.timeouts[name];
  return {
    connect: of('connect'),
    client: of('client'),
    clientFin: of('clientFin'),
    server: of('server'),
    serverFin: of('serverFin'),
    tunnel: of('tunnel'),
    httpRequest: of('httpRequest'),
    httpKeepAlive: of('httpKeepAlive'),
    inspectDelay: of('inspectDelay'),
  };
}

export function httpOf(given: Given): HttpSettings {
  const header = given.get(HTTP.uniqueIdHeader);
  // HAProxy refuses two adjustments of one header.
  const adjustments = new Map(given.get(HTTP.caseAdjustments)?.map((name) => [name.toLowerCase(), name]));
  return {
    http2: !given.get(HTTP.disableHttp2),
    compressedTypes: given.get(HTTP.compression) ? (given.get(HTTP.compressedTypes) ?? COMPRESSED_TYPES) : [],
    idleCloseOnResponse: given.get(HTTP.idleCloseOnResponse) ?? false,
    abortOnClose: given.get(HTTP.abortOnClose) ?? false,
    ignoreProbes: given.get(HTTP.ignoreProbes) ?? false,
    caseAdjustments: [...adjustments.values()],
    uniqueId: header ? { header, format: given.get(HTTP.uniqueIdFormat) || UNIQUE_ID_FORMAT } : undefined,
    requestHeaders: given.get(HTTP.requestHeaders) ?? [],
    responseHeaders: given.get(HTTP.responseHeaders) ?? [],
  };
}

function clientCertificatesOf(given: Given): TlsSettings['clientCertificates'] {
  const policy = given.get(TLS.clientCertificates) ?? 'none';
  if (policy === 'none') return undefined;
  if (!given.has(TLS.clientCa)) given.refuse(TLS.clientCertificates, `it needs ${given.nameOf(TLS.clientCa)}.`);
  return policy;
}

export function tlsOf(given: Given): TlsSettings {
  const minVersion = given.get(TLS.minVersion) ?? DEFAULT_SETTINGS.tls.minVersion;
  const maxVersion = given.get(TLS.maxVersion);
  if (maxVersion && maxVersion < minVersion) {
    given.refuse(TLS.maxVersion, `it is below ${given.nameOf(TLS.minVersion)}, ${minVersion}.`);
  }
  const clientCertificates = clientCertificatesOf(given);
  return {
    minVersion,
    maxVersion,
    ciphers: given.get(TLS.ciphers) ?? DEFAULT_SETTINGS.tls.ciphers,
    ciphersuites: given.get(TLS.ciphersuites) ?? '',
    curves: given.get(TLS.curves) ?? '',
    strictSni: given.get(TLS.strictSni) ?? false,
    clientCertificates,
    clientSubject: (clientCertificates && given.get(TLS.clientSubject)) ?? '',
    filterClientHeaders: given.get(TLS.filterClientHeaders) ?? true,
  };
}

export function materialsOf(given: Given, fromFiles: boolean): MaterialSources {
  const verifies = clientCertificatesOf(given);
  return {
    defaultCertificate: given.get(TLS.certificate) ?? '',
    defaultCertificatePath: given.get(TLS.certificatePath) ?? '',
    defaultCertificateDir: given.get(TLS.certificateDir) ?? '',
    destinationCaPath: given.get(TLS.destinationCa) ?? (!fromFiles && existsSync(SERVICE_CA) ? SERVICE_CA : ''),
    clientCaPath: (verifies && given.get(TLS.clientCa)) ?? '',
    clientCrlPath: (verifies && given.get(TLS.clientCrl)) ?? '',
    errorPage503Path: given.get(HTTP.errorPage503) ?? '',
    errorPage404Path: given.get(HTTP.errorPage404) ?? '',
  };
}

export function accessLogOf(given: Given): AccessLog | undefined {
  const address = given.get(LOGS.address);
  if (address === undefined) return undefined;
  return {
    address,
    format: given.get(LOGS.format) ?? '',
    raw: given.get(LOGS.raw) ?? false,
    // Whoever asks for a log on standard output wants the requests in it.
    level: given.get(LOGS.level) ?? (address === 'stdout' ? 'info' : 'warning'),
    facility: given.get(LOGS.facility) ?? 'local1',
    maxLength: given.get(LOGS.maxLength) ?? 1024,
    logEmptyRequests: !given.get(LOGS.skipEmptyRequests),
    requestHeaders: given.get(LOGS.requestHeaders) ?? [],
    responseHeaders: given.get(LOGS.responseHeaders) ?? [],
    cookie: given.get(LOGS.cookie),
  };
}
