import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { bareHost } from '../lab/host.ts';
import { actions, route, service } from '../router/manifests.ts';

const TEMPLATE = `{{ define "conf/servers" -}}
{{ range $key, $route := .State }}{{ range $name, $weight := .ServiceUnitNames -}}
{{ range endpointsForAlias $route (index $.ServiceUnits $name) }}{{ $key }} {{ .ID }} {{ $weight }}
{{ end }}{{ end }}{{ end }}{{ end }}
{{ define "conf/settings" }}{{ env "ROUTER_CIPHERS" }} {{ env "ROUTER_SERVICE_HTTP_PORT" }} {{ .StatsPort }} {{ .CaptureHTTPCookie.MatchType }}
{{- range .HTTPRequestHeaders }} {{ .Name }}{{ end }}{{ range .State }}{{ range .HTTPResponseHeaders }} {{ .Action }} {{ .Value }}{{ end }}{{ end }}{{ end }}
`;
const SERVERS = `default:ab ept:blue:http:10.0.0.1:80 256
default:ab ept:blue:http:10.0.0.2:80 256
default:ab ept:green:http:10.0.0.3:80 56
`;
const RENDER = 'router render -f site.yaml --template t --ciphers old --http-port 81';
const env = { ROUTER_CAPTURE_HTTP_COOKIE: 'id=:10', ROUTER_HTTP_REQUEST_HEADERS: 'X-A:Delete' };

async function hostWith(template: string) {
  const host = await bareHost();
  const pod = (n: number) => ({ address: `10.0.0.${n}`, port: 80 });
  const split = { to: { name: 'blue', weight: 90 }, alternateBackends: [{ name: 'green', weight: 10 }] };
  const routes = [
    route('ab', 'a.test', 'blue', { ...split, ...actions([], [['X-B', "it's"]]) }),
    route('other/late', 'a.test', 'blue'),
  ];
  host.write('site.yaml', [...service('blue', pod(1), pod(2)), ...service('green', pod(3)), ...routes]);
  host.write('t', template);
  return host;
}

test('render prints each file under its name, warns of refused routes, and writes nothing', async () => {
  const host = await hostWith(TEMPLATE);
  const before = readdirSync(host.dir, { recursive: true });
  const { status, stdout, stderr } = await host.fairlead(RENDER, { env });
  expect(stdout).toBe(
    `==> conf/servers <==\n${SERVERS}\n==> conf/settings <==\nold 81 -1 exact 'X-A' Set 'it'\\''s'\n`,
  );
  expect(stderr).toMatch(/site.yaml:\d+:\d+: .*other\/late is refused \(HostAlreadyClaimed\)/);
  expect([status, readdirSync(host.dir, { recursive: true })]).toEqual([0, before]);
});

test('one file comes bare, also as JSON, and also from a template with a BOM and CRLF', async () => {
  const host = await hostWith(`\ufeff${TEMPLATE.replaceAll('\n', '\r\n')}`);
  expect((await host.fairlead(`${RENDER} --only servers`, { env })).stdout).toBe(SERVERS);
  const { stdout } = await host.fairlead(`${RENDER} --only conf/servers -o json`, { env });
  expect(JSON.parse(stdout)).toEqual({ files: { 'conf/servers': SERVERS } });
});

test.for([
  ['{{ define "a" }}\n{{ nothing }}{{ end }}', RENDER, /^t:2:1: .*nothing/],
  ['{{ define "a" }}\n\n{{ .Nothing }}{{ end }}', RENDER, /^t:3:1: .*Nothing/],
  ['text', RENDER, /^t: writes no file/],
  [TEMPLATE, `${RENDER} --only other`, /writes no other, only conf\/servers, conf\/settings/],
  [TEMPLATE, 'router render -f site.yaml', /--template is missing/],
  [TEMPLATE, 'router render -f site.yaml --template gone', /^gone: .*no such file/],
  [TEMPLATE, 'run -f site.yaml --template t', /--template is invalid: it needs --reload/],
  [TEMPLATE, 'run -f site.yaml --template t --reload t', /permission denied/],
] as const)('a fault ends the command with status 2, and says where it is (%#)', async ([template, args, message]) => {
  const { status, stdout, stderr } = await (await hostWith(template)).fairlead(args, { env });
  expect(stderr).toMatch(new RegExp(message, 'm'));
  expect([status, stdout]).toEqual([2, '']);
});
