// Prints a router's state as JSON, for both renderers. Its argument is the number of routes.
import { createHash } from 'node:crypto';
import { aliasOfRoute } from '../../src/router/template/alias.ts';
import { ServiceUnit, type Endpoint, type Route } from '../../src/router/template/types.ts';

const OPENSHIFT = 'haproxy.router.openshift.io';
const TERMINATIONS = ['', 'edge', 'edge', 'reencrypt', '', 'edge', 'passthrough'];

/** Each is on every so many routes. Some values differ from route to route. */
const ANNOTATIONS: [number, string, (n: number) => string][] = [
  [1, 'openshift.io/host.generated', () => 'true'],
  [2, 'meta.helm.sh/release-name', (n) => `release-${n}`],
  [3, `${OPENSHIFT}/timeout`, (n) => `${1 + (n % 600)}s`],
  [4, `${OPENSHIFT}/balance`, (n) => ['leastconn', 'source', 'fastest'][n % 3]],
  [5, `${OPENSHIFT}/hsts_header`, (n) => `max-age=${86_400 * (n % 365)}; includeSubDomains; preload`],
  [6, 'router.openshift.io/cookie_name', (n) => `session_${n}`],
  [8, `${OPENSHIFT}/ip_allowlist`, (n) => `10.${n >> 8}.${n & 255}.0/24 192.0.2.7 2001:db8::/32`],
  [9, `${OPENSHIFT}/rate-limit-connections`, () => 'true'],
  [9, `${OPENSHIFT}/rate-limit-connections.rate-http`, (n) => String(10 + (n % 90))],
  [10, `${OPENSHIFT}/rewrite-target`, (n) => (n % 20 ? '/' : `/v${n}`)],
  [11, `${OPENSHIFT}/set-forwarded-headers`, (n) => ['replace', 'never', 'if-none'][n % 3]],
  [12, `${OPENSHIFT}/pod-concurrent-connections`, () => '200'],
  [13, `${OPENSHIFT}/disable_cookies`, () => 'true'],
  [15, 'headers.example.com/X-Team', (n) => `team ${n % 40}`],
  [16, 'example.com/allow-origin', (n) => `https://front-${n}.example.com`],
  [17, 'example.com/check-path', () => '/healthz'],
];

const namespaceOf = (n: number) => `team-${n % 100}`;

function routeOf(n: number): Route {
  const termination = TERMINATIONS[n % TERMINATIONS.length];
  const pem = (what: string, every: number) =>
    termination !== 'passthrough' && n % every === 0 ? `${what} ${n}\n`.repeat(80) : undefined;
  const annotations = ANNOTATIONS.filter(([every]) => n % every === 0).map(([, key, value]) => [key, value(n)]);
  const tls = {
    termination,
    insecureEdgeTerminationPolicy: ['Redirect', 'None', 'Allow'][n % 3],
    certificate: pem('certificate', 4),
    key: pem('key', 4),
    destinationCACertificate: termination === 'reencrypt' ? pem('authority', 2) : undefined,
  };
  const header = { name: 'X-App', action: { type: 'Set', set: { value: `app-${n}` } } };
  return {
    metadata: { name: `app-${n}`, namespace: namespaceOf(n), annotations: Object.fromEntries(annotations) },
    spec: {
      host: `www.app-${n}.example.com`,
      path: n % 5 === 0 && termination !== 'passthrough' ? '/api' : '',
      to: { name: `app-${n}` },
      alternateBackends: n % 10 === 0 && n >= 100 ? [{ name: `app-${n - 100}`, weight: 10 }] : [],
      port: { targetPort: 'http' },
      wildcardPolicy: n % 50 === 0 ? 'Subdomain' : 'None',
      tls: termination ? tls : undefined,
      httpHeaders: { actions: { request: n % 14 === 0 ? [header] : [] } },
    },
  };
}

function endpointOf(n: number, pod: number): Endpoint {
  const [ip, targetName] = [`10.${128 + pod}.${n >> 8}.${n & 255}`, `app-${n}-${pod}`];
  const id = `pod:${targetName}:app-${n}:http:${ip}:8080`;
  const idHash = createHash('md5').update(id).digest('hex');
  return {
    id,
    ip,
    port: '8080',
    targetName,
    portName: 'http',
    idHash,
    noHealthCheck: false,
    appProtocol: n % 25 ? '' : 'h2c',
  };
}

const numbers = Array.from({ length: Number(process.argv[2]) }, (_, n) => n);
const units = Object.fromEntries(
  numbers.map((n) => {
    const id = `${namespaceOf(n)}/app-${n}`;
    return [
      id,
      new ServiceUnit(
        id,
        Array.from({ length: 1 + (n % 5) }, (_, pod) => endpointOf(n, pod)),
      ),
    ];
  }),
);
const aliases = Object.fromEntries(
  numbers.map((n) => [`${namespaceOf(n)}:app-${n}`, aliasOfRoute(routeOf(n), (id) => units[id].endpointTable)]),
);
const globals = {
  workingDir: '/var/lib/haproxy',
  defaultCertificate: '/var/lib/haproxy/router/certs/default.pem',
  defaultDestinationCa: '/var/run/service-ca.crt',
  statsUser: '',
  statsPassword: '',
  statsPort: -1,
  bindPorts: true,
  http2: true,
  haveClientCa: false,
  haveCrls: false,
  capturedRequestHeaders: [],
  capturedResponseHeaders: [],
  caseAdjustments: [],
  requestHeaders: [],
  responseHeaders: [],
};
console.log(JSON.stringify({ ...globals, aliases, units }));
