import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { load, loadAll } from 'js-yaml';
import { expect, test } from 'vitest';
import { generatedFiles } from '../../scripts/charts/generated.js';
import { CHARTS, ROOT, VERSION } from '../../scripts/checkout.js';
import { releaseProgram } from '../../scripts/setup/helm.js';

const [WHOLE, ROUTING, IPRULER, INGRESS, PLATFORM] = CHARTS;
const read = (name: string) => readFileSync(path.join(ROOT, name), 'utf8');

function helm(args: string[], values: string | object = {}) {
  const input = typeof values === 'string' ? values : JSON.stringify(values);
  const env = { ...process.env, KUBECONFIG: '/dev/null' };
  return spawnSync(releaseProgram('helm'), [...args, '-f', '-'], { cwd: ROOT, input, env, encoding: 'utf8' });
}

function render(chart: string, values?: string | object, release = path.basename(chart)) {
  const { status, stdout, stderr } = helm(['template', release, chart], values);
  expect(status, stderr).toBe(0);
  const objects = loadAll(stdout).filter(Boolean);
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const pods = objects.flatMap(({ spec }) => spec?.template?.spec ?? []);
  const containers = pods.flatMap((pod) => [...pod.containers, ...(pod.initContainers ?? [])]);
  const env = Object.fromEntries(containers.flatMap((each) => each.env ?? []).map(({ name, value }) => [name, value]));
  return { all, pods, containers, env, images: [...new Set(containers.map(({ image }) => image))] };
}

test('the generated files are current: npm run charts writes them', () => {
  const files = generatedFiles();
  for (const [name, text] of files) expect(read(name) === text, name).toBe(true);
  const crds = [ROUTING, INGRESS, PLATFORM].flatMap((chart) => readdirSync(path.join(ROOT, chart, 'crds')));
  expect(crds).toHaveLength(files.filter(([name]) => name.includes('/crds/')).length);
});

test.for(CHARTS)("%s has the package's version, passes lint, and renders with no values", (chart) => {
  expect(load(read(`${chart}/Chart.yaml`))).toMatchObject({ version: VERSION, appVersion: VERSION });
  expect(helm(['lint', '--strict', chart])).toMatchObject({ status: 0 });
  const { images, containers, all } = render(chart);
  expect(images).toEqual([`fairlead:${VERSION}`]);
  for (const { securityContext, resources } of containers) {
    expect(securityContext).toMatchObject({ readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } });
    expect(resources.requests).toHaveProperty('memory');
  }
  expect(['IngressController', 'ServiceMonitor', 'PrometheusRule'].flatMap(all)).toEqual([]);
});

test('a domain gives the IngressController default, with any further fields', () => {
  const fields = { annotations: { 'fairlead.io/uplink': 'dmz' }, spec: { replicas: 3 } };
  expect(
    render(WHOLE, { ingress: { domain: 'Apps.Example.com', default: fields } }).all('IngressController'),
  ).toMatchObject([
    {
      metadata: { name: 'default', namespace: 'openshift-ingress-operator', annotations: fields.annotations },
      spec: { domain: 'apps.example.com', replicas: 3 },
    },
  ]);
});

test("global values reach every part, and a part's own come first", () => {
  const monitoring = { serviceMonitors: true, alerts: true, dashboard: true, labels: { release: 'watch' } };
  const global = { image: { repository: 'registry.example.com:5000/fairlead', tag: 2 }, monitoring };
  const { images, env, all } = render(WHOLE, { global, 'ipruler-agent': { enabled: true, image: { tag: 'own' } } });
  expect(images.sort()).toEqual(['2', 'own'].map((tag) => `${global.image.repository}:${tag}`));
  expect(env.FAIRLEAD_IMAGE).toBe(`${global.image.repository}:2`);
  const jobs = all('ServiceMonitor').map(({ metadata }) => metadata.name);
  expect(jobs).toHaveLength(4);
  const rules = JSON.stringify(all('PrometheusRule'));
  for (const job of jobs) expect(rules).toContain(`job=\\"${job}\\"`);
  for (const { metadata } of [...all('ServiceMonitor'), ...all('PrometheusRule')])
    expect(metadata.labels.release).toBe('watch');
  expect(all('ConfigMap').map(({ data }) => JSON.parse(Object.values(data)[0]).panels.length > 0)).toEqual([
    true,
    true,
    true,
  ]);
});

test('a repository with a digest is used as it is, whatever the tag', () => {
  const repository = `registry.example.com:5000/fairlead@sha256:${'0'.repeat(64)}`;
  const { images, env } = render(WHOLE, { global: { image: { repository } }, ingress: { image: { tag: 'own' } } });
  expect([images, env.FAIRLEAD_IMAGE]).toEqual([[repository], repository]);
});

test('a tag of many digits needs no quotes', () => {
  expect(render(INGRESS, 'image: { tag: 20260131 }').images).toEqual(['fairlead:20260131']);
});

test("a label for Prometheus takes the place of the chart's own", () => {
  const labels = { 'app.kubernetes.io/part-of': 'kube-prometheus' };
  const { all } = render(INGRESS, { monitoring: { serviceMonitors: true, alerts: true, labels } });
  const labelled = { metadata: { labels: { ...labels, 'app.kubernetes.io/instance': 'ingress' } } };
  expect(['ServiceMonitor', 'PrometheusRule'].flatMap(all)).toMatchObject([labelled, labelled]);
});

test('an optional section may have all its lines commented out', () => {
  expect(render(INGRESS, 'domain: example.com\ndefault:\n').all('IngressController')).toHaveLength(1);
  expect(render(IPRULER, 'api:\n').all('Secret')).toHaveLength(1);
});

test('as a module, a part takes its values from under its own name', () => {
  const values = { global: { enabledModules: [] }, staticRoutingManager: { routingTableIDMax: 4294967295 } };
  expect(render(ROUTING, values).env).toMatchObject({
    ROUTING_TABLE_ID_MIN: '10000',
    ROUTING_TABLE_ID_MAX: '4294967295',
  });
});

test('the platform mode has the controller and the handler in place of the parts, and is never on by omission', () => {
  const workloads = (values: object) => {
    const { all } = render(WHOLE, values);
    return [...all('Deployment'), ...all('DaemonSet')].map(({ metadata, spec }) => `${metadata.name} ${spec.replicas}`);
  };
  const global = { platform: true };
  expect(workloads({ global })).toEqual(['deckhouse 1', 'webhook-handler 1']);
  expect(workloads({ global, platform: { highAvailability: true } })).toEqual(['deckhouse 2', 'webhook-handler 2']);
  expect(workloads({ global: { platform: null } })).toEqual(workloads({}));
  expect(workloads({})).not.toContain('deckhouse 1');
});

test("on the host's network, the platform starts on nodes that have no network plugin yet", () => {
  const tolerant = (hostNetwork: boolean) =>
    render(PLATFORM, { controller: { hostNetwork } })
      .pods.filter(({ tolerations }) => tolerations.some(({ key }) => key === 'node.kubernetes.io/not-ready'))
      .map(({ serviceAccountName }) => serviceAccountName);
  expect([tolerant(true), tolerant(false)]).toEqual([['deckhouse'], []]);
});

test('routers may read Secrets only if the values say so', () => {
  const secretRules = (readSecrets: boolean) =>
    render(INGRESS, { router: { readSecrets } })
      .all('ClusterRole')
      .flatMap(({ rules }) => rules.filter(({ resources }) => resources.includes('secrets')));
  expect([secretRules(true).length, secretRules(false).length]).toEqual([1, 0]);
});

test("ipruler's values give the same DaemonSet name and selector, also as people type them", () => {
  const typed = [
    '\uFEFFagent-config:',
    '  mode: configbased',
    '  config-reload-duration-seconds: "2000000"',
    '  enable-persistence: "False"',
    'image: { repository: plutocholia/ipruler-agent, tag: 0.1.2 }',
    'ipruler-config:',
    '  routes: [{ to: default, via: 192.0.2.1, table: 4000000000, on-link: yes }]',
  ].join('\r\n');
  const { all, env, images, pods } = render(IPRULER, typed, 'edge');
  const matchLabels = {
    app: 'ipruler-agent',
    'app.kubernetes.io/name': 'ipruler-agent',
    'app.kubernetes.io/instance': 'edge',
  };
  expect(all('DaemonSet')).toMatchObject([{ metadata: { name: 'edge-ipruler-agent' } }]);
  expect(all('DaemonSet')[0].spec.selector).toEqual({ matchLabels });
  expect(images).toEqual([`fairlead:${VERSION}`]);
  expect(env).toMatchObject({
    MODE: 'ConfigBased',
    CONFIG_RELOAD_DURATION_SECONDS: '2000000',
    ENABLE_PERSISTENCE: 'false',
  });
  expect(pods[0].volumes.map(({ name }) => name)).toEqual(['state', 'config']);
  expect(load(all('ConfigMap')[0].data['config.yaml'])).toEqual({
    routes: [{ to: 'default', via: '192.0.2.1', table: 4000000000, 'on-link': true }],
  });
});

test("the ipruler API's token is in a Secret alone, and addresses can take its place", () => {
  const withToken = render(IPRULER, { api: { token: 'open "sesame"' } });
  expect(atob(withToken.all('Secret')[0].data.token)).toBe('open "sesame"');
  expect(JSON.stringify(withToken.pods)).not.toContain('sesame');
  const byAddress = render(IPRULER, { api: { allowFrom: ['10.244.0.0/16', '2001:db8::/32'] } });
  expect(byAddress.env.API_ALLOW_FROM).toBe('10.244.0.0/16,2001:db8::/32');
  expect([byAddress.env.API_TOKEN_FILE, byAddress.all('Secret')]).toEqual([undefined, []]);
});

test.for([
  [WHOLE, { ingress: { domian: 'example.com' } }, 'domian'],
  [WHOLE, { image: { tag: '1' } }, 'image'],
  [INGRESS, { domain: '*.example.com' }, 'domain'],
  [ROUTING, { routingTableIDMin: 254 }, 'routingTableIDMin'],
  [ROUTING, { agent: null }, "missing property 'agent'"],
  [INGRESS, { router: null }, "missing property 'router'"],
  [IPRULER, { 'agent-config': { mode: 'kubernetes' } }, 'mode'],
  [IPRULER, { api: { token: 'a', allowFrom: ['10.0.0.0/8'] } }, 'Set one of api.token'],
] as const)('%s refuses %j', ([chart, values, named]) => {
  expect(helm(['template', chart], values)).toMatchObject({ status: 1, stderr: expect.stringContaining(named) });
});
