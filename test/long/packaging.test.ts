import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { MONITORING } from '../../scripts/charts/monitoring.js';
import { ROOT, VERSION } from '../../scripts/checkout.js';
import { makeDebian } from '../../scripts/image/debian.js';
import { releaseProgram } from '../../scripts/setup/helm.js';
import { prometheusProgram } from '../../scripts/setup/prometheus.js';
import { bareHost } from '../lab/host.ts';
import { need } from '../lab/process.ts';

const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-packaging-'));
afterAll(() => rmSync(scratch, { recursive: true }));

test('the Containerfile builds an image that runs Fairlead and HAProxy without root', () => {
  need('buildah', 'buildah');
  expect(process.getuid!(), 'buildah gets a /var/lib of its own, which takes root').toBe(0);
  // The base stands in for Node's official image and for Helm's release, with this machine's npm and its settings.
  const npm = path.resolve(path.dirname(process.execPath), '../lib/node_modules/npm');
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  makeDebian(path.join(scratch, 'base.tar'), {
    variant: 'apt',
    packages: ['libstdc++6'],
    hooks: [
      `copy-in ${npm} /usr/local/lib`,
      `copy-in ${releaseProgram('helm')} /usr/local/bin`,
      'ln -s ../lib/npm/bin/npm-cli.js "$1"/usr/local/bin/npm',
      `echo registry=${registry} >"$1"/root/.npmrc`,
      'upload /etc/ssl/certs/ca-certificates.crt /root/ca.crt',
      'echo cafile=/root/ca.crt >>"$1"/root/.npmrc',
    ],
  });
  writeFileSync(path.join(scratch, 'containers.conf'), '[network]\nnetwork_config_dir = "/var/lib/cni"\n');
  const script = `
    mount -t tmpfs lib /var/lib
    mount -t tmpfs run /run
    base=$(buildah from scratch)
    buildah add -q "$base" ${scratch}/base.tar / >&2
    buildah commit -q --rm "$base" base >&2
    buildah build --build-arg BASE=localhost/base --build-arg HELM=localhost/base -t fairlead . >&2
    buildah run "$(buildah from fairlead)" sh -c 'id -u; fairlead agent --help | wc -l; fairlead --version; haproxy -v; getcap -r /usr/local; fairlead module lint /deckhouse/modules/ingress'`;
  const buildah = { STORAGE_DRIVER: 'vfs', BUILDAH_ISOLATION: 'chroot', CONTAINERS_CONF: `${scratch}/containers.conf` };
  const options = { cwd: ROOT, env: { ...process.env, ...buildah }, encoding: 'utf8' } as const;
  const lines = execFileSync('unshare', ['--mount', 'sh', '-ec', script], options).split('\n');
  expect([lines[0], Number(lines[1]) > 20, lines[2]]).toEqual(['65532', true, VERSION]);
  expect(lines[3]).toMatch(/^HAProxy version 3\./);
  expect(lines).toContain('Valid.');
  expect(lines).toContain('/usr/local/bin/setpriv-ports cap_net_bind_service=p');
});

test("Prometheus evaluates every alert, and the dashboards' queries", async () => {
  const host = await bareHost();
  const charts = Object.keys(MONITORING);
  const panels = charts
    .flatMap((chart) => MONITORING[chart].panels)
    .map(([, , expr], n) => ({ record: `panel${n}`, expr }));
  const files = [
    ...charts.map((chart) => path.join(ROOT, 'charts/fairlead/charts', chart, 'monitoring/alerts.yaml')),
    host.write('panels.yaml', { groups: [{ name: 'panels', rules: panels }] }),
  ];
  const config = host.write('prometheus.yaml', { global: { evaluation_interval: '1s' }, rule_files: files });
  await host.start([prometheusProgram('prometheus'), `--config.file=${config}`]).printed('ready to receive');
  const healths = async () => {
    const { data } = JSON.parse(await host.sh('curl -s --noproxy "*" 127.0.0.1:9090/api/v1/rules'));
    return data.groups.flatMap(({ rules }) => rules.map(({ health }) => health));
  };
  const count = panels.length + charts.flatMap((chart) => MONITORING[chart].alerts).length;
  await expect.poll(healths).toEqual(Array(count).fill('ok'));
});
