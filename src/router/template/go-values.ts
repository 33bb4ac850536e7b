/** The router's data as Go's types, which is how a template sees it. */
import { GoMap, method, structType, type Struct, type Value } from '../../gotemplate/index.ts';
import type { Capture } from '../settings.ts';
import { aliasOfRoute } from './alias.ts';
import { certificateIndexOf } from './maps.ts';
import {
  SERVICE_ALIAS_CONFIG_STATUS_SAVED,
  ServiceUnit,
  type Certificate,
  type ConfigManager,
  type Endpoint,
  type HttpHeader,
  type ServiceAliasConfig,
} from './types.ts';

/** What a template sees besides the routes and Services. */
export interface Globals {
  readonly workingDir: string;
  /** These two are paths. */
  readonly defaultCertificate: string;
  readonly defaultDestinationCa: string;
  readonly statsUser: string;
  readonly statsPassword: string;
  readonly statsPort: number;
  readonly bindPorts: boolean;
  /** `namespace/name`. */
  readonly peerService: string | undefined;
  readonly manager: ConfigManager | undefined;
  readonly http2: boolean;
  readonly haveClientCa: boolean;
  readonly haveCrls: boolean;
  readonly capturedRequestHeaders: readonly Capture[];
  readonly capturedResponseHeaders: readonly Capture[];
  /** Its name ends in `=` to match one name only. */
  readonly capturedCookie: Capture | undefined;
  readonly caseAdjustments: readonly string[];
  readonly requestHeaders: readonly HttpHeader[];
  readonly responseHeaders: readonly HttpHeader[];
}

export interface TemplateData extends Globals {
  readonly aliases: ReadonlyMap<string, ServiceAliasConfig>;
  readonly units: ReadonlyMap<string, ServiceUnit>;
}

const CERTIFICATE = structType('Certificate', ['ID', 'Contents', 'PrivateKey']);
const HEADER = structType('HTTPHeader', ['Name', 'Value', 'Action']);
const CAPTURE = structType('CaptureHTTPHeader', ['Name', 'MaxLength']);
const COOKIE = structType('CaptureHTTPCookie', ['Name', 'MaxLength', 'MatchType']);
const ADJUSTMENT = structType('HTTPHeaderNameCaseAdjustment', ['From', 'To']);
const ENDPOINT = structType('Endpoint', [
  'ID',
  'IP',
  'Port',
  'TargetName',
  'PortName',
  'IdHash',
  'NoHealthCheck',
  'AppProtocol',
]);
const UNIT = structType('ServiceUnit', ['Name', 'Hostname', 'EndpointTable', 'ServiceAliasAssociations'], {
  TemplateSafeName: method([], (unit) => new ServiceUnit(textOf(unit, 'Name')).templateSafeName()),
});
const ALIAS = structType('ServiceAliasConfig', [
  ...([
    'Name',
    'Namespace',
    'Host',
    'Path',
    'TLSTermination',
    'Certificates',
    'VerifyServiceHostname',
    'Status',
  ] as const),
  ...([
    'PreferPort',
    'InsecureEdgeTerminationPolicy',
    'RoutingKeyName',
    'IsWildcard',
    'Annotations',
    'ServiceUnits',
  ] as const),
  ...(['ServiceUnitNames', 'ActiveServiceUnits', 'ActiveEndpoints', 'EndpointTable', 'PrimaryServiceUnitKey'] as const),
  ...(['HTTPRequestHeaders', 'HTTPResponseHeaders', 'IsExactPath'] as const),
]);
const ROOT = structType('templateData', [
  ...(['WorkingDir', 'State', 'ServiceUnits', 'DefaultCertificate', 'DefaultDestinationCA', 'PeerEndpoints'] as const),
  ...(['StatsUser', 'StatsPassword', 'StatsPort', 'BindPorts', 'DynamicConfigManager', 'DisableHTTP2'] as const),
  ...([
    'HaveClientCA',
    'HaveCRLs',
    'CertificateIndex',
    'CaptureHTTPRequestHeaders',
    'CaptureHTTPResponseHeaders',
  ] as const),
  ...(['CaptureHTTPCookie', 'HTTPHeaderNameCaseAdjustments', 'HTTPRequestHeaders', 'HTTPResponseHeaders'] as const),
]);

export function textOf(struct: Struct, field: string): string {
  const value = struct.field(field);
  return typeof value === 'string' ? value : '';
}

function mapOf<T>(entries: Iterable<readonly [string, T]>, valueOf: (value: T) => Value, zero: Value): GoMap {
  const values = new Map<string, Value>();
  for (const [key, value] of entries) values.set(key, valueOf(value));
  return new GoMap(values, zero);
}

function plainMap(record: Readonly<Record<string, Value>>, zero: Value): GoMap {
  return new GoMap(new Map(Object.entries(record)), zero);
}

/** For objects that never change. */
function once<T extends object>(make: (source: T) => Struct): (source: T) => Struct {
  const made = new WeakMap<T, Struct>();
  return (source) => {
    const struct = made.get(source) ?? make(source);
    made.set(source, struct);
    return struct;
  };
}

function certificateValue({ id, contents, privateKey }: Certificate): Struct {
  return CERTIFICATE.of({ ID: id, Contents: contents, PrivateKey: privateKey });
}

function headerValue({ name, value, action }: HttpHeader): Struct {
  return HEADER.of({ Name: name, Value: value, Action: action });
}

function captureValue({ name, maxLength }: Capture): Struct {
  return CAPTURE.of({ Name: name, MaxLength: maxLength });
}

function cookieValue(cookie: Capture | undefined): Value {
  if (!cookie) return COOKIE.nil;
  const exact = cookie.name.endsWith('=');
  return COOKIE.of({
    Name: cookie.name.replace(/=$/, ''),
    MaxLength: cookie.maxLength,
    MatchType: exact ? 'exact' : 'prefix',
  });
}

function managerValue(manager: ConfigManager | undefined): Value {
  if (!manager) return null;
  return structType('ConfigManager', [], {
    ServerTemplateName: method(['string'], (_, id) => manager.serverTemplateName(id)),
    ServerTemplateSize: method(['string'], (_, id) => manager.serverTemplateSize(id)),
    GenerateDynamicServerNames: method(['string'], (_, id) => manager.generateDynamicServerNames(id)),
  }).of({});
}

const NO_CERTIFICATE = certificateValue({ id: '', contents: '', privateKey: '' });
const NO_UNIT = UNIT.of({ Name: '', Hostname: '', EndpointTable: [], ServiceAliasAssociations: plainMap({}, false) });
const NO_ALIAS: ServiceAliasConfig = {
  ...aliasOfRoute({ metadata: { name: '' }, spec: { to: { name: '' } } }),
  ...{ namespace: '', routingKeyName: '', serviceUnits: {}, primaryServiceUnitKey: '', activeServiceUnits: 0 },
};

/** Gives what makes a template's root. It converts only the routes and Services that it has not seen. */
export function rootMaker(): (data: TemplateData) => Struct {
  const endpointValue = once((endpoint: Endpoint) =>
    ENDPOINT.of({
      ID: endpoint.id,
      IP: endpoint.ip,
      Port: endpoint.port,
      TargetName: endpoint.targetName,
      PortName: endpoint.portName,
      IdHash: endpoint.idHash,
      NoHealthCheck: endpoint.noHealthCheck,
      AppProtocol: endpoint.appProtocol ?? '',
    }),
  );
  const endpointValues = (endpoints: readonly Endpoint[]): Struct[] => endpoints.map(endpointValue);
  const unitValue = once((unit: ServiceUnit) =>
    UNIT.of({
      Name: unit.name,
      Hostname: unit.hostname,
      EndpointTable: endpointValues(unit.endpointTable),
      ServiceAliasAssociations: plainMap(unit.serviceAliasAssociations, false),
    }),
  );
  const aliasValue = once((alias: ServiceAliasConfig) =>
    ALIAS.of({
      Name: alias.name,
      Namespace: alias.namespace,
      Host: alias.host,
      Path: alias.path,
      TLSTermination: alias.tlsTermination,
      Certificates: mapOf(Object.entries(alias.certificates), certificateValue, NO_CERTIFICATE),
      VerifyServiceHostname: alias.verifyServiceHostname,
      // Its certificates are written along with the template's files.
      Status: alias === NO_ALIAS ? '' : SERVICE_ALIAS_CONFIG_STATUS_SAVED,
      PreferPort: alias.preferPort,
      InsecureEdgeTerminationPolicy: alias.insecureEdgeTerminationPolicy,
      RoutingKeyName: alias.routingKeyName,
      IsWildcard: alias.isWildcard,
      Annotations: plainMap(alias.annotations, ''),
      ServiceUnits: plainMap(alias.serviceUnits, 0),
      ServiceUnitNames: plainMap(alias.serviceUnitNames, 0),
      ActiveServiceUnits: alias.activeServiceUnits,
      ActiveEndpoints: alias.activeEndpoints,
      EndpointTable: mapOf(Object.entries(alias.endpointTable), endpointValues, []),
      PrimaryServiceUnitKey: alias.primaryServiceUnitKey,
      HTTPRequestHeaders: alias.httpRequestHeaders.map(headerValue),
      HTTPResponseHeaders: alias.httpResponseHeaders.map(headerValue),
      IsExactPath: alias.isExactPath,
    }),
  );
  return (data) =>
    ROOT.of({
      WorkingDir: data.workingDir,
      State: mapOf(data.aliases, aliasValue, aliasValue(NO_ALIAS)),
      ServiceUnits: mapOf(data.units, unitValue, NO_UNIT),
      DefaultCertificate: data.defaultCertificate,
      DefaultDestinationCA: data.defaultDestinationCa,
      PeerEndpoints: endpointValues(data.units.get(data.peerService ?? '')?.endpointTable ?? []),
      StatsUser: data.statsUser,
      StatsPassword: data.statsPassword,
      StatsPort: data.statsPort,
      BindPorts: data.bindPorts,
      DynamicConfigManager: managerValue(data.manager),
      DisableHTTP2: !data.http2,
      HaveClientCA: data.haveClientCa,
      HaveCRLs: data.haveCrls,
      CertificateIndex: new GoMap(certificateIndexOf(data.aliases.values()), 0),
      CaptureHTTPRequestHeaders: data.capturedRequestHeaders.map(captureValue),
      CaptureHTTPResponseHeaders: data.capturedResponseHeaders.map(captureValue),
      CaptureHTTPCookie: cookieValue(data.capturedCookie),
      HTTPHeaderNameCaseAdjustments: data.caseAdjustments.map((name) =>
        ADJUSTMENT.of({ From: name.toLowerCase(), To: name }),
      ),
      HTTPRequestHeaders: data.requestHeaders.map(headerValue),
      HTTPResponseHeaders: data.responseHeaders.map(headerValue),
    });
}
