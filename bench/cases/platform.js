// The platform with 30 modules: a restart, a change of settings beside plain Helm, and a webhook's share of a request.
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { installReleasePrograms, releaseProgram } from '../../scripts/setup/helm.js';
import { HOOKS } from '../../scripts/setup/programs.js';
import { installPrograms } from '../../scripts/setup/system-packages.js';
import { withCluster } from '../cluster.js';
import { alternate, median, ms } from '../figures.js';
import { DIE_WITH_PARENT, FAIRLEAD, printed } from '../host.js';

const [MODULE_COUNT, RESTARTS, CHANGES, REQUESTS] = [30, 3, 15, 500];
const DECKHOUSE = '/apis/deckhouse.io/v1alpha1';
const RELEASES = '/api/v1/namespaces/d8-system/secrets';
const SETTLED = 'the modules have settled';

/** A Deployment, its Service, account and ConfigMap, a schema, and a shell hook with a snapshot. */
function writeModule(parent, name) {
  const object = (apiVersion, kind, rest = '') =>
    `---\napiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: { name: ${name}, namespace: default }\n${rest}\n`;
  const pod = `{ metadata: { labels: { app: ${name} } }, spec: { containers: [{ name: app, image: app }] } }`;
  const config = { configVersion: 'v1', kubernetes: [{ kind: 'Namespace', jqFilter: '.metadata.name' }] };
  const files = {
    'Chart.yaml': `{ apiVersion: v2, name: ${name}, version: 0.1.0 }`,
    'values.yaml': `${name}Enabled: true`,
    'openapi/config-values.yaml': 'properties: { count: { type: integer, default: 0 } }',
    'hooks/count': `#!/bin/sh\n[ "$1" != --config ] || echo '${JSON.stringify(config)}'`,
    'templates/all.yaml': [
      object('v1', 'ConfigMap', `data: { count: '{{ .Values.${name}.count }}' }`),
      object('v1', 'ServiceAccount'),
      object('v1', 'Service', 'spec: { ports: [{ port: 80 }] }'),
      object('apps/v1', 'Deployment', `spec: { selector: { matchLabels: { app: ${name} } }, template: ${pod} }`),
    ].join(''),
  };
  for (const [file, text] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(parent, name, file)), { recursive: true });
    writeFileSync(path.join(parent, name, file), text, { mode: 0o755 });
  }
  return path.join(parent, name);
}

async function timed(work) {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

async function restarts({ admin, hub }, start, env) {
  const versions = async () =>
    (await admin.call('GET', `${RELEASES}?labelSelector=owner=helm`)).items
      .map(({ metadata }) => metadata.resourceVersion)
      .join();
  let controller = await start();
  const before = await versions();
  const times = await alternate(RESTARTS, {
    async ours() {
      controller.kill();
      await once(controller, 'exit');
      return timed(async () => (controller = await start()));
    },
    floor: () =>
      timed(() =>
        hub.run([
          'sh',
          '-c',
          `ls -d ${env.MODULES_DIR}/* | xargs -P2 -n1 ${releaseProgram('helm')} template --set-json '${JSON.stringify(Object.fromEntries(Array.from({ length: MODULE_COUNT }, (_, n) => [`m${n}`, {}])))}'`,
        ]),
      ),
  });
  const [ours, floor, isUntouched] = [median(times.ours), median(times.floor), before === (await versions())];
  return {
    work: `A restart with ${MODULE_COUNT} unchanged modules, ${isUntouched ? 'with no' : 'WITH A'} Helm upgrade`,
    ours: ms(ours),
    peer: `helm template of each, ${ms(floor)}`,
    ratio: ours / floor,
    target: 'under 10 s, and no upgrade',
    met: ours < 10_000 && isUntouched,
  };
}

/** Each side ends when its release is recorded as deployed. */
async function changes({ admin, hub }, scratch, env) {
  const chart = writeModule(scratch, 'plain');
  const until = await admin.watch(RELEASES);
  const isDeployed = (name, version) => (seen) =>
    seen.some(
      ({ metadata }) =>
        metadata.name === `sh.helm.release.v1.${name}.v${version}` && metadata.labels.status === 'deployed',
    );
  const upgrade = (count) =>
    hub.run([
      'env',
      `KUBECONFIG=${env.KUBECONFIG}`,
      `HOME=${scratch}`,
      releaseProgram('helm'),
      'upgrade',
      '--install',
      '-n',
      'd8-system',
      '--history-max=3',
      'plain',
      chart,
      `--set=plain.count=${count}`,
    ]);
  await upgrade(0);
  await admin.call('POST', `${DECKHOUSE}/moduleconfigs`, {
    apiVersion: 'deckhouse.io/v1alpha1',
    kind: 'ModuleConfig',
    metadata: { name: 'm0' },
    spec: {},
  });
  let count = 0;
  const measure = async (name, change) => {
    await sleep(500);
    let changing;
    const time = await timed(() => ((changing = change()), until(isDeployed(name, count + 1), 60_000)));
    return changing.then(() => time);
  };
  const times = await alternate(CHANGES, {
    ours: () => (
      count++,
      measure('m0', () =>
        admin.call('PATCH', `${DECKHOUSE}/moduleconfigs/m0`, { spec: { version: 1, settings: { count } } }),
      )
    ),
    floor: () => measure('plain', () => upgrade(count)),
  });
  const [ours, floor] = [median(times.ours), median(times.floor)];
  return {
    work: 'A change of settings',
    ours: ms(ours),
    peer: `helm upgrade ${ms(floor)}`,
    ratio: ours / floor,
    target: 'at most 1.5×',
    met: ours <= 1.5 * floor,
  };
}

async function validations({ admin, hub }, env) {
  await printed(
    hub.start([...DIE_WITH_PARENT, ...FAIRLEAD, 'webhook-handler'], env).stderr,
    'serving webhook resources',
  );
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  await admin.call('POST', `${DECKHOUSE}/validationwebhooks`, {
    ...{ apiVersion: 'deckhouse.io/v1alpha1', kind: 'ValidationWebhook', metadata: { name: 'names' } },
    validationObject: { name: 'names.bench.example.com', rules, labelSelector: { matchLabels: { checked: 'yes' } } },
    context: [{ name: 'namespaces', kubernetes: { kind: 'Namespace', jqFilter: '.metadata.name' } }],
    handler: {
      python:
        'def validate(ctx):\n  return None, ctx.review.request.name not in [each.filterResult for each in ctx.snapshots.namespaces]',
    },
  });
  const create = (name, checked) =>
    admin.call('POST', '/api/v1/namespaces/default/configmaps?dryRun=All', { metadata: { name, labels: { checked } } });
  const isRefused = () =>
    create('default', 'yes').then(
      () => false,
      (error) => /denied the request/.test(error.message),
    );
  for (let tries = 0; !(await isRefused()); await sleep(100))
    if (++tries > 300) throw new Error('the webhook refuses nothing');
  const times = await alternate(REQUESTS, {
    ours: () => timed(() => create('a', 'yes')),
    floor: () => timed(() => create('a', 'no')),
  });
  const [ours, floor] = [median(times.ours), median(times.floor)];
  return {
    work: 'A request with a warm validation',
    ours: ms(ours),
    peer: `with none ${ms(floor)}`,
    ratio: ours / floor,
    target: 'under 10 ms more',
    met: ours - floor < 10,
  };
}

export async function measure(scratch) {
  await installPrograms(HOOKS);
  installReleasePrograms();
  const MODULES_DIR = mkdtempSync(path.join(scratch, 'modules-'));
  for (let n = 0; n < MODULE_COUNT; n++) writeModule(MODULES_DIR, `m${n}`);
  return withCluster(scratch, async (cluster) => {
    const PATH = [path.dirname(releaseProgram('helm')), '/usr/bin', process.env.PATH].join(':');
    const env = { KUBECONFIG: cluster.adminKubeconfig, MODULES_DIR, PATH };
    const start = async () => {
      const controller = cluster.hub.start(
        [...DIE_WITH_PARENT, ...FAIRLEAD, 'controller', '--controllers=platform'],
        env,
      );
      return printed(controller.stderr, SETTLED).then(() => controller);
    };
    return [await restarts(cluster, start, env), await changes(cluster, scratch, env), await validations(cluster, env)];
  });
}
