import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS } from '../settings.ts';
import { globalsOf } from './globals.ts';
import { templateData } from './installer.ts';
import { Renderer } from './renderer.ts';
import { TemplateState } from './state.ts';

const route = (name: string, host: string, spec: object = {}, annotations?: object) => ({
  metadata: { namespace: 'shop', name, annotations },
  spec: { host, to: { name: 'web' }, ...spec },
});
const tls = (termination: string, more: object = {}) => ({ tls: { termination, ...more } });
const endpoint = (ip: string, port: string, portName: string) => ({
  ...{ id: `ept:web:${portName}:${ip}:${port}`, ip, port, portName },
  ...{ targetName: ip, idHash: 'hash', noHealthCheck: false },
});

function rendering(text: string, routes: object[] = [], name = 'conf/out') {
  const state = new TemplateState();
  for (const each of routes) state.setRoute(`shop:${each.metadata.name}`, each);
  state.setEndpoints('shop/web', [
    endpoint('10.0.0.1', '80', 'http'),
    endpoint('10.0.0.2', '80', 'http'),
    endpoint('10.0.0.1', '81', 'admin'),
  ]);
  const renderer = new Renderer('test', `dropped{{ define "${name}" }}${text}{{ end }}`, {
    env: { SET: 'value', EMPTY: '' },
  });
  const globals = {
    ...globalsOf(DEFAULT_SETTINGS, undefined),
    workingDir: '/w',
    defaultCertificate: '/d.pem',
    bindPorts: true,
  };
  return renderer.render(templateData(state, globals));
}

const render = (...args: Parameters<typeof rendering>) => [...rendering(...args).files.values()].join('');
const linesOf = (file: string, routes: object[], folder = 'conf') =>
  render('{{ range generateHAProxyMap . }}{{ . }}\n{{ end }}', routes, `${folder}/${file}`).split('\n').slice(0, -1);

test.for([
  ['env "SET" "other"', 'value'],
  ['env "EMPTY" "" "second"', 'second'],
  ['env "constructor"', ''],
  ['print (isTrue "T") (isTrue "yes") (isTrue "tRUE")', 'true false false'],
  ['print (isInteger "-12") (isInteger "+0") (isInteger "1.0") (isInteger "")', 'true true false false'],
  ['print (isInteger "9223372036854775807") (isInteger "9223372036854775808")', 'true false'],
  ['print (matchValues "b" "a" "b") (matchValues "c" "a") (matchValues "")', 'true false false'],
  ['print (matchPattern "a|b" "ab") (matchPattern "(?i)a|b" "B") (matchPattern "a" "a\\n")', 'false true false'],
  ['print (matchPattern "(" "(") (matchPattern "(?=a)a" "a") (matchPattern "[[:alpha:]]+" "ab")', 'false false true'],
  ['firstMatch "[0-9]+s" "" "x" "5s" "6s"', '5s'],
  ['firstMatch "x" "y"', ''],
  ['generateRouteRegexp "a.test" "" false', String.raw`^a\.test\.?(:[0-9]+)?(/.*)?$`],
  ['generateRouteRegexp "a.test" "//" false', String.raw`^a\.test\.?(:[0-9]+)?(/.*)?$`],
  ['generateRouteRegexp "x.a.test" "/c++ /" true', String.raw`^[^\.]*\.a\.test\.?(:[0-9]+)?/c\+\+\x20/(.*)?$`],
  ['genSubdomainWildcardRegexp "x.a.test" "/p" false', String.raw`^[^\.]*\.a\.test/p(|/.*)$`],
  ['genSubdomainWildcardRegexp "x.a.test" "" true', String.raw`^[^\.]*\.a\.test$`],
  ['genSubdomainWildcardRegexp "local" "/p" true', 'local/p'],
  [
    'printf "%s %s" (genCertificateHostName "x.a.test" true) (genCertificateHostName "x.a.test" false)',
    '*.a.test x.a.test',
  ],
  ['printf "%s %s" (genBackendNamePrefix "") (genBackendNamePrefix "reencrypt")', 'be_http be_secure'],
  ['clipHAProxyTimeoutValue "25d"', '2147483647ms'],
  ['clipHAProxyTimeoutValue "24d"', '24d'],
  ['clipHAProxyTimeoutValue "1.5s"', ''],
  ['parseIPList " 10.0.0.1 x ::1/128\\n10.0.0.0/8 "', '10.0.0.1 ::1/128 10.0.0.0/8'],
  ['escapeSingleQuotes "a\'b\\r\\nc"', String.raw`a'\''bc`],
  ['processRewriteTarget `/a b`', String.raw`/a b\1`],
  ['processRewriteTarget `/a#b`', '/a'],
  ['processRewriteTarget `/a\\#"b\\"\\\'c\'`', String.raw`/a#b"'\''c\1`],
  ['processRewriteTarget `/%/%%/%%%`', String.raw`/%%/%%/%%%%%%\1`],
  ['processRewriteTarget `/a\\b\\\\c\\`', String.raw`/ab\c\1`],
  [
    `print (validateHAProxyAllowlist "${'::1 '.repeat(61)}") (validateHAProxyWhiteList "${'::1 '.repeat(62)}")`,
    'true false',
  ],
])('%s gives %s', ([call, result]) => {
  expect(render(`{{ ${call} }}`)).toBe(result);
});

test('a pattern that would backtrack for years is matched at once', () => {
  expect(render(`{{ matchPattern "(a+)+b" "${'a'.repeat(5000)}" }}`)).toBe('false');
});

test("a route's endpoints are those on its port, by name or number, in order or shuffled", () => {
  const text = `{{ range .State }}{{ range endpointsForAlias . (index $.ServiceUnits "shop/web") }}{{ .IP }}:{{ .Port }} {{ end -}}
    {{ len (processEndpointsForAlias . (index $.ServiceUnits "shop/web") "Shuffle") }};{{ end }}`;
  const routes = [
    route('a', 'a.test'),
    route('b', 'b.test', { port: { targetPort: 'http' } }),
    route('c', 'c.test', { port: { targetPort: 81 } }),
  ];
  expect(render(text, routes)).toBe('10.0.0.1:80 10.0.0.2:80 10.0.0.1:81 3;10.0.0.1:80 10.0.0.2:80 2;10.0.0.1:81 1;');
  const first =
    '{{ (index (processEndpointsForAlias (index .State "shop:a") (index .ServiceUnits "shop/web") "shuffle") 0).ID }}';
  expect(new Set(Array.from({ length: 60 }, () => render(first, routes))).size).toBe(3);
});

test('routes are grouped by host without passthrough, and one that terminates TLS is the primary', () => {
  const routes = [
    route('a', 'a.test', tls('edge')),
    route('b', 'a.test'),
    route('c', 'c.test'),
    route('d', 'd.test', tls('passthrough')),
  ];
  const text =
    '{{ range $host, $group := getHTTPAliasesGroupedByHost .State }}{{ $host }} {{ len $group }} {{ getPrimaryAliasKey $group }};{{ end }}';
  expect(render(text, routes)).toBe('a.test 2 shop:a;c.test 1 shop:c;');
});

test('a missing key gives the zero value, and what is off is false', () => {
  const text = `{{ $r := index .State "none" }}[{{ $r.Host }}|{{ $r.Status }}|{{ (index $r.Certificates "x").Contents }}|{{ index $r.ServiceUnitNames "x" }}|
    {{- (index .ServiceUnits "shop/web").TemplateSafeName }}|{{ if or .DynamicConfigManager .CaptureHTTPCookie .PeerEndpoints }}on{{ end }}]`;
  expect(render(text)).toBe('[|||0|shop-web|]');
});

test('an allowlist goes into a file of its own, and a key that is a path into none', () => {
  const { files, allowlists } = rendering(
    '{{ generateHAProxyAllowlistFile "/w" "shop:a" " ::1  10.0.0.1" }}|{{ generateHAProxyWhiteListFile "/w" "../a" "::1" }}',
  );
  expect(files.get('conf/out')).toBe('/w/router/allowlists/shop:a.txt|');
  expect([...allowlists]).toEqual([['/w/router/allowlists/shop:a.txt', '::1\n10.0.0.1\n']]);
});

test('each map has its routes, with wildcards last', () => {
  const routes = [
    route('plain', 'plain.test', { path: '/a' }),
    route(
      'allow',
      'allow.test',
      tls('edge', { insecureEdgeTerminationPolicy: 'Allow', certificate: 'shared', key: 'k' }),
    ),
    route(
      'secure',
      'secure.test',
      tls('reencrypt', { insecureEdgeTerminationPolicy: 'Redirect', certificate: 'own', key: 'k' }),
    ),
    route('raw', 'raw.test', tls('passthrough')),
    route('wild', 'z.wild.test', { wildcardPolicy: 'Subdomain', ...tls('edge', { certificate: 'shared', key: 'k' }) }),
    route('spare', ''),
  ];
  const values = (file: string, folder?: string) => linesOf(file, routes, folder).map((line) => line.split(' ')[1]);
  expect(values('os_http_be.map')).toEqual(['be_http:shop:plain', 'be_edge_http:shop:allow']);
  expect(values('os_edge_reencrypt_be.map')).toEqual([
    'be_secure:shop:secure',
    'be_edge_http:shop:allow',
    'be_edge_http:shop:wild',
  ]);
  expect(values('os_route_http_redirect.map')).toEqual(['1', '0', '0', '0', '0']);
  expect(values('os_route_http_redirect.map', '/old')).toEqual(['shop:secure']);
  expect(values('os_tcp_be.map')).toEqual(['be_secure:shop:secure', 'be_tcp:shop:raw']);
  expect(linesOf('os_sni_passthrough.map', routes)).toEqual([String.raw`^raw\.test$ 1`]);
  expect(linesOf('os_wildcard_domain.map', routes)).toEqual([String.raw`^[^\.]*\.wild\.test\.?(:[0-9]+)?(/.*)?$ 1`]);
  expect(linesOf('cert_config.map', routes)).toEqual([
    '/w/router/certs/shop:wild.pem *.wild.test',
    '/w/router/certs/shop:secure.pem [alpn h2,http/1.1] secure.test',
    '/w/router/certs/shop:allow.pem allow.test',
  ]);
  expect(linesOf('cert_config.map', routes, '/old')).toContain('/w/certs/shop:secure.pem secure.test');
  expect(linesOf('unknown.map', routes)).toEqual([]);
});

test("a map's first matching line is that of the longest path, whatever characters paths have", () => {
  const path = fc.string({ unit: fc.constantFrom(...'/a%!$(.~'), maxLength: 4 }).map((rest) => `/${rest}`);
  const place = fc.record({ path: path.filter((each) => !/^\/\/+$/.test(each)), exact: fc.boolean() });
  const property = fc.property(
    fc.uniqueArray(place, { selector: JSON.stringify, minLength: 1, maxLength: 8 }),
    path,
    (places, rest) => {
      const routes = places.map(({ path, exact }, n) =>
        route(`r${n}`, 'a.test', { path }, exact ? { 'fairlead.io/exact-path': 'true' } : {}),
      );
      const lines = linesOf('os_http_be.map', routes).map((line) => line.split(' '));
      for (const asked of places.flatMap((each) => [each.path, each.path + rest])) {
        const fits = ({ path, exact }) => asked === path || (!exact && asked.startsWith(path.replace(/\/?$/, '/')));
        const [best] = places.filter(fits).sort((a, b) => b.path.length - a.path.length || b.exact - a.exact);
        const found = lines.find(([key]) => RE2JS.matches(key, `a.test${asked}`))?.[1];
        expect(found).toBe(best && `be_http:shop:r${places.indexOf(best)}`);
      }
    },
  );
  fc.assert(property, { seed: 7, numRuns: 100 });
});

test('a define that another calls is no file, and a template with no file is refused', () => {
  const options = { env: {} };
  const renderer = new Renderer(
    't',
    '{{ define "part" }}{{ . }}{{ end }}{{ define "out" }}{{ template "part" 1 }}{{ end }}',
    options,
  );
  const data = templateData(new TemplateState(), {
    ...globalsOf(DEFAULT_SETTINGS, undefined),
    workingDir: '/w',
    defaultCertificate: '',
  });
  expect([...renderer.render(data).files]).toEqual([['out', '1']]);
  expect(() => new Renderer('t', 'text alone', options)).toThrow('t writes no file');
});
