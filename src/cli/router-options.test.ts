import { readFileSync } from 'node:fs';
import { Command } from 'commander';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { InvalidInput } from '../manifests/diagnostic.ts';
import { DEFAULT_SETTINGS } from '../router/settings.ts';
import { createLogger } from '../telemetry/log.ts';
import { Given, type Setting } from './router-flags/given.ts';
import { IGNORED } from './router-flags/ignored.ts';
import * as table from './router-flags/table.ts';
import { headerActions, logFormat, time } from './router-flags/values.ts';
import { addRouterFlags, routerSettings, type RouterFlags } from './router-options.ts';

const ALL: Setting[] = [...Object.values(table).flatMap((group) => Object.values<Setting>(group)), ...IGNORED];

afterEach(() => vi.unstubAllEnvs());

/** `words` are flags, and variables as NAME=value. */
function read(name: 'run' | 'router', words: string | string[] = []) {
  vi.unstubAllEnvs();
  const args = (typeof words === 'string' ? words.split(' ') : words).filter((word) => {
    const [, variable, value] = /^([A-Z][A-Z\d_]*)=(.*)$/s.exec(word) ?? [];
    if (variable) vi.stubEnv(variable, value);
    return !variable;
  });
  const command = new Command().exitOverride().action(() => {});
  addRouterFlags(command, name);
  const flags = command.parse(args, { from: 'user' }).opts<RouterFlags>();
  const warnings: string[] = [];
  const log = createLogger({ level: 'warn', format: 'json', write: (line) => warnings.push(JSON.parse(line).msg) });
  return { settings: routerSettings(flags, '/work', log), flags, warnings };
}

test('each command has its own defaults', () => {
  expect(read('run').settings).toEqual({ ...DEFAULT_SETTINGS, workDir: '/work' });
  const { settings, flags, warnings } = read('router');
  expect(settings).toMatchObject({
    bindAddresses: ['0.0.0.0'],
    openHttps: 'always',
    stats: { host: '', port: 1936, serverThreshold: 500 },
    shutdownDelayMs: 45_000,
    allowLoopbackEndpoints: false,
  });
  expect(flags).toMatchObject({ updateStatus: true, watchEndpoints: false, resyncInterval: 1_800_000 });
  expect(warnings).toEqual([]);
});

test.for<[string, object]>([
  ['--http-port 81 ROUTER_SERVICE_HTTP_PORT=nonsense', { httpPort: 81, openHttps: 'if-needed' }],
  ['ROUTER_SERVICE_HTTP_PORT= ROUTER_THREADS=', { httpPort: 80, threads: undefined }],
  ['--http-port 443', { openHttps: 'never' }],
  ['--https-port OFF', { openHttps: 'never' }],
  ['ROUTER_SERVICE_HTTPS_PORT=443', { openHttps: 'always' }],
  ['--strict-sni', { tls: { strictSni: true } }],
  ['--strict-sni=false ROUTER_STRICT_SNI=true', { tls: { strictSni: false } }],
  ['ROUTER_DISABLE_NAMESPACE_OWNERSHIP_CHECK=false', { policy: { namespaceOwnershipCheck: true } }],
  ['--allowed-domains A.com, --allowed-domains b.com', { policy: { allowedDomains: ['a.com', 'b.com'] } }],
  ['--labels= ROUTE_LABELS=a=b', { shard: { labels: '' } }],
  ['NAMESPACE_LABELS=a=b --project-labels c', { shard: { namespaceLabels: 'a=b,c' } }],
  ['ROUTER_IP_V4_V6_MODE=v6 --bind-address [::1]', { bindAddresses: ['::1'] }],
  ['ROUTER_IP_V4_V6_MODE=v4 ROUTER_UPLINK=dmz', { uplink: 'dmz', bindAddresses: [] }],
  ['ROUTER_LISTEN_ADDR=[192.0.2.1]:1937', { stats: { host: '192.0.2.1', port: 1937 } }],
  ['ROUTER_LOAD_BALANCE_ALGORITHM=LeastConn', { defaults: { balance: 'leastconn', passthroughBalance: 'leastconn' } }],
  ['ROUTER_ERRORFILE_404=/page', { noRouteStatus: 404 }],
  ['ROUTER_ERRORFILE_404=/page --no-route-status 503', { noRouteStatus: 503 }],
  ['ROUTER_BUF_SIZE=16384 ROUTER_MAX_REWRITE_SIZE=12000', { maxRewriteSize: 8192 }],
  ['ROUTER_MAX_CONNECTIONS=auto --drain-timeout 1m0.5s', { maxConnections: 'auto', drainTimeoutMs: 60_500 }],
  ['ROUTER_LISTEN_ADDR=0.0.0.0:1937 STATS_PORT=1936', { stats: { host: '', port: 1937 } }],
  ['ROUTER_LISTEN_ADDR=[::1]:1937 --stats-port 1938', { stats: { host: '::1', port: 1938 } }],
  ['ROUTER_METRICS_TYPE=haproxy', { stats: { port: 1936 } }],
  ['ROUTER_METRICS_TYPE=haproxy --stats-port -1', { stats: undefined }],
  ['ROUTER_SYSLOG_ADDRESS=2001:db8::1', { accessLog: { address: '[2001:db8::1]:514', level: 'warning' } }],
  ['ROUTER_SYSLOG_ADDRESS=/log ROUTER_CAPTURE_HTTP_COOKIE=id=:9', { accessLog: { cookie: { name: 'id=' } } }],
  ['SSL_MIN_VERSION=1.3 ROUTER_CIPHERS=Modern', { tls: { minVersion: 'TLSv1.3', ciphers: 'modern' } }],
  ['ROUTER_H1_CASE_ADJUST=X-a,X-A', { http: { caseAdjustments: ['X-A'] } }],
])('%s', ([words, expected]) => {
  expect(read('run', words).settings).toMatchObject(expected);
});

test("values are read as OpenShift's operator writes them", () => {
  const { settings } = read('router', [
    'ROUTER_ENABLE_COMPRESSION=true',
    String.raw`ROUTER_COMPRESSION_MIME=text/html "text/css; charset=\"utf-8\"" x-custom/it\'s`,
    'ROUTER_SYSLOG_ADDRESS=192.0.2.1:514',
    String.raw`ROUTER_SYSLOG_FORMAT="{\"path\": \"%HP\"}\n"`,
    'ROUTER_HTTP_REQUEST_HEADERS=X-A:a+b%3A%25%25%2C:Set,X-B:Delete',
  ]);
  expect(settings.http.compressedTypes).toEqual(['text/html', 'text/css; charset="utf-8"', "x-custom/it's"]);
  expect(settings.accessLog?.format).toBe('{"path": "%HP"}');
  expect(settings.http.requestHeaders).toEqual([{ name: 'X-A', value: 'a b:%%,' }, { name: 'X-B' }]);
  expect(logFormat(String.raw`%ci\ %ST`)).toBe('%ci %ST');
  expect(logFormat('"%r" "%ST"')).toBe('"%r" "%ST"');
  expect(['250', '1500us', ' 2S ', '1m30s', '999d'].map(time)).toEqual([250, 2, 2000, 90_000, 2 ** 31 - 1]);
});

test.for([
  ['ROUTER_THREADS=many', 'ROUTER_THREADS'],
  ['ROUTER_DEFAULT_SERVER_TIMEOUT=0', 'ROUTER_DEFAULT_SERVER_TIMEOUT'],
  ['--resync-interval 30', '--resync-interval'],
  ['--strict-sni=maybe', '--strict-sni'],
  ['--uplink a/b', 'the name of an Uplink'],
  ['--uplink dmz', '--uplink is invalid: it needs NODE_NAME'],
  ['ROUTER_UPLINK=dmz NODE_NAME=a --bind-address 192.0.2.1', 'leave out --bind-address'],
  ['--uplink dmz NODE_NAME=a TEMPLATE_FILE=/t RELOAD_SCRIPT=/r', 'a template (TEMPLATE_FILE)'],
  ['--labels a=b=c', '--labels'],
  ['--denied-domains *.example.com', 'a domain such as example.com'],
  ['ROUTER_DENIED_DOMAINS=a.com;b.com', 'ROUTER_DENIED_DOMAINS'],
  ['--ciphers NO-SUCH', '--ciphers'],
  ['ROUTER_CIPHERSUITES=AES128-SHA', 'ROUTER_CIPHERSUITES'],
  ['ROUTER_CURVES=P-1', 'ROUTER_CURVES'],
  ['ROUTER_MUTUAL_TLS_AUTH_FILTER=(CN', 'ROUTER_MUTUAL_TLS_AUTH_FILTER'],
  ['ROUTER_HTTP_REQUEST_HEADERS=Host:a:Set', 'ROUTER_HTTP_REQUEST_HEADERS'],
  ['ROUTER_HTTP_REQUEST_HEADERS=A:hunter2%25:Set', 'ROUTER_HTTP_REQUEST_HEADERS'],
  ['ROUTER_HTTP_RESPONSE_HEADERS=A:hunter2%0A:Set', 'ROUTER_HTTP_RESPONSE_HEADERS'],
  ['STATS_PASSWORD=hunter2', 'STATS_PASSWORD is invalid: it needs STATS_USERNAME'],
  ['--http-port 443', '--http-port is invalid: 443 is the HTTPS port too'],
  ['STATS_PORT=80', 'STATS_PORT is invalid: 80 is the HTTP port too'],
  ['ROUTER_MUTUAL_TLS_AUTH=optional', 'needs ROUTER_MUTUAL_TLS_AUTH_CA'],
  ['SSL_MAX_VERSION=TLSv1.1', 'below SSL_MIN_VERSION'],
  ['--override-hostname', 'needs --hostname-template'],
  ['ROUTER_OVERRIDE_DOMAINS=a.com', 'needs --hostname-template'],
  ['ROUTER_MAX_REWRITE_SIZE=32768', 'below ROUTER_BUF_SIZE'],
])('%s is refused by name', ([words, message]) => {
  expect(() => read('router', words)).toThrow(message);
  expect(() => read('router', words)).not.toThrow('hunter2');
});

test('a setting with no meaning gets one warning, however it is given', () => {
  const { warnings } = read(
    'router',
    '--interval 1s RELOAD_INTERVAL=2s --v=4 MAX_RELOAD_WAIT_TIME=1 --include-udp-endpoints',
  );
  const names = warnings.map((warning) => warning.split(' has no effect')[0]);
  expect(names).toEqual(['MAX_RELOAD_WAIT_TIME', '--v', '--interval', '--include-udp-endpoints']);
  expect(read('router', 'TEMPLATE_FILE=/t RELOAD_SCRIPT=/r --interval 1s MAX_RELOAD_WAIT_TIME=1').warnings).toEqual([]);
  expect(read('run', 'ROUTER_MUTUAL_TLS_AUTH_CA=/ca').warnings).toEqual([
    'ROUTER_MUTUAL_TLS_AUTH_CA has no effect without ROUTER_MUTUAL_TLS_AUTH',
  ]);
});

test('the docs name every flag and variable', () => {
  const docs = ['router-settings', 'templates', 'config-manager']
    .map((page) => readFileSync(new URL(`../../docs/${page}.md`, import.meta.url), 'utf8'))
    .join('');
  const names = ALL.flatMap(({ flag, variable }) => [flag?.match(/--[\w-]+/)?.[0], variable]);
  expect(names.filter((name) => name && !docs.includes(`\`${name}\``))).toEqual([]);
});

test('any text is either a value or a refusal that names its variable', () => {
  const unit = fc.constantFrom(...'a1 :,"\'\\%+=/([\n#$é', 'Set', 's', '%25');
  const settings = fc.constantFrom(...ALL.filter(({ variable }) => variable));
  const property = fc.property(settings, fc.string({ unit }), (setting, text) => {
    try {
      new Given([setting], {}, { [setting.variable!]: text });
      return true;
    } catch (error) {
      return error instanceof InvalidInput && error.message.startsWith(`error: ${setting.variable} is invalid: `);
    }
  });
  fc.assert(property, { seed: 5, numRuns: 5000 });
});

test('quoted formats and encoded header values come back as they were', () => {
  const text = fc.string({ minLength: 1 }).filter((each) => each === each.trim());
  const property = fc.property(text, (each) => {
    expect(logFormat(JSON.stringify(each))).toBe(each);
    const value = each.replaceAll('%', '%%');
    expect(headerActions('req')(`A:${encodeURIComponent(value)}:Set`)).toEqual([{ name: 'A', value }]);
  });
  fc.assert(property, { seed: 5, numRuns: 1000 });
});
