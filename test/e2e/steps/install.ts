import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { MONITORING } from '../../../scripts/charts/monitoring.js';
import { ROOT } from '../../lab/host.ts';
import { certificate } from '../../lab/pki.ts';
import { nodes } from '../nodes.ts';
import { controller, POD_LABEL, readyRouters, routeOf, routerCa, SITE } from '../routers.ts';
import { apply, becomes, get, list, sh } from '../site.ts';
import { HELLO, load, visit } from '../traffic.ts';

test("the README's commands lead from a clone and an empty cluster to a served Route", async () => {
  const readme = readFileSync(path.join(ROOT, 'README.md'), 'utf8');
  const commands = /## On a cluster\n[^]*?```sh\n([^]*?)\n```/.exec(readme)![1].split(/(?<!\\)\n/);
  expect(commands.length).toBeLessThanOrEqual(5);
  let printed = '';
  for (const command of commands) printed = await sh(command);
  expect(printed).toMatch(HELLO);
});

test('the default routers are on separate nodes, on their addresses and ports, behind router-internal-default', async () => {
  expect((await get(controller('default'))).status.endpointPublishingStrategy.type).toBe('HostNetwork');
  const pods = await readyRouters('default', 2);
  const addresses = Object.fromEntries((await nodes()).map(({ name, address }) => [name, address]));
  expect(new Set(pods.map(({ spec }) => spec.nodeName)).size).toBe(2);
  const ports = { http: 80, https: 443, metrics: 1936 };
  for (const { metadata, spec, status } of pods) {
    expect(metadata.name).toMatch(/^router-default-/);
    expect([spec.hostNetwork, status.podIP]).toEqual([true, addresses[spec.nodeName]]);
    expect(spec.containers[0].ports).toEqual(
      Object.entries(ports).map(([name, port]) => ({ name, containerPort: port, hostPort: port, protocol: 'TCP' })),
    );
  }
  const listening = await sh(`kubectl -n openshift-ingress exec ${pods[0].metadata.name} -- ss -Hltn`);
  expect(listening).toMatch(/ (0\.0\.0\.0|\*):443 /);

  const service = await get('service/router-internal-default -n openshift-ingress');
  expect(service.metadata.labels['ingresscontroller.operator.openshift.io/owning-ingresscontroller']).toBe('default');
  expect(service.spec).toMatchObject({
    type: 'ClusterIP',
    selector: { [POD_LABEL]: 'default' },
    ports: Object.entries(ports).map(([name, port]) => ({ name, port, protocol: 'TCP' })),
  });
  const [slice] = await list(
    'endpointslices -n openshift-ingress -l kubernetes.io/service-name=router-internal-default',
  );
  expect(slice.endpoints.map((each) => each.addresses[0]).sort()).toEqual(
    pods.map(({ status }) => status.podIP).sort(),
  );
  expect(Object.fromEntries(slice.ports.map(({ name, port }) => [name, port]))).toEqual(ports);
  const inside = `wget -qO- --header 'Host: ${SITE}' http://${service.spec.clusterIP}`;
  expect(await sh(`kubectl exec deployment/hello -- ${inside}`)).toMatch(HELLO);
});

test('an outside client reaches the pods through each router, over HTTP and verified TLS', async () => {
  const ca = await routerCa();
  for (const { status } of await readyRouters('default', 2)) {
    expect(await visit(SITE, { host: status.hostIP })).toMatch(HELLO);
    expect(await visit(SITE, { host: status.hostIP, ca })).toMatch(HELLO);
    expect(await visit(`other.${SITE}`, { host: status.hostIP })).toBe(503);
  }
  await becomes(controller('default'), 'Degraded', { status: 'False' });
});

test.for([
  ['openshift-ingress', 'deployment/router-default', { uid: '65532', capabilities: 1 << 10 }],
  ['openshift-ingress-operator', 'deployment/ingress-operator', { uid: '65532', capabilities: 0 }],
  ['d8-static-routing-manager', 'deployment/fairlead-routing-controller', { uid: '65532', capabilities: 0 }],
  ['d8-static-routing-manager', 'daemonset/fairlead-routing-agent', { uid: '0', capabilities: 1 << 12 }],
] as const)('%s %s has only the privileges that it needs, and a read-only root', async ([namespace, name, wanted]) => {
  const seen = await sh(`kubectl -n ${namespace} exec ${name} -- cat /proc/1/status /proc/1/mounts`);
  const field = (key: string) => new RegExp(`^${key}:\\s+(\\w+)`, 'm').exec(seen)![1];
  expect({ uid: field('Uid'), capabilities: parseInt(field('CapPrm'), 16) }).toEqual(wanted);
  expect([field('NoNewPrivs'), field('Seccomp')]).toEqual(['1', '2']);
  expect(seen).toMatch(/^\S+ \/ \S+ ro,/m);
});

test('the alerts and dashboards ask only for metrics that the pods have', async () => {
  const [{ status }] = await readyRouters('default', 2);
  // One of them needs a route with a certificate of its own.
  const own = routeOf('own');
  const { cert, key } = certificate(own.spec.host);
  await apply({ ...own, spec: { ...own.spec, tls: { ...own.spec.tls, certificate: cert, key } } });
  await expect.poll(() => visit(own.spec.host, { host: status.hostIP })).toMatch(HELLO);
  const { data } = await get('secret/router-stats-default -n openshift-ingress');
  const auth = [data.statsUsername, data.statsPassword].map(atob).join(':');
  const fetchIn = (pod: string, port: number) =>
    sh(
      `kubectl -n d8-static-routing-manager exec ${pod} -- node -e "fetch('http://127.0.0.1:${port}/metrics').then((r) => r.text()).then(console.log)"`,
    );
  const pages = await Promise.all([
    visit('router', { host: status.hostIP, port: 1936, path: '/metrics', auth }),
    fetchIn('daemonset/fairlead-routing-agent', 9239),
    fetchIn('deployment/fairlead-routing-controller -c controller', 9302),
  ]);
  const offered = pages.join('\n').match(/(?<=^# TYPE )\w+/gm);
  const asked = JSON.stringify({ ...MONITORING, platform: undefined }).match(
    /\b(fairlead|haproxy|template_router)_\w+/g,
  )!;
  expect(asked.map((name) => name.replace(/_bucket$/, '')).filter((name) => !offered!.includes(name))).toEqual([]);
});

test('a rolling update of the application fails no request', async () => {
  const [first, second] = (await readyRouters('default', 2)).map(({ status }) => status.hostIP);
  const end = load(SITE, [{ host: first }, { host: second, ca: await routerCa() }]);
  const before = (await list('pods -l app=hello')).map(({ metadata }) => `pod/${metadata.name}`).join(' ');
  await sh('kubectl rollout restart deployment/hello && kubectl rollout status deployment/hello --timeout 3m');
  await sh(`kubectl wait --for=delete ${before} --timeout 2m`);
  expect(await end()).toMatchObject({ failures: [], pods: 4 });
});
