import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { MONITORING } from '../../scripts/charts/monitoring.js';
import { ROOT, VERSION } from '../../scripts/checkout.js';
import { makeDebian } from '../../scripts/image/debian.js';
import { prometheusProgram } from '../../scripts/setup/prometheus.js';
import { need } from '../lab/process.ts';

const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-packaging-'));
afterAll(() => rmSync(scratch, { recursive: true }));

test('the Containerfile builds an image that runs Fairlead and HAProxy without root', () => {
  need('buildah', 'buildah');
  expect(process.getuid!(), 'buildah gets a /var/lib of its own, which takes root').toBe(0);
  // The base stands in for Node's official image, with this machine's npm and its settings.
  const npm = path.resolve(path.dirname(process.execPath), '../lib/node_modules/npm');
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  makeDebian(path.join(scratch, 'base.tar'), {
    variant: 'apt',
    packages: ['libstdc++6'],
    hooks: [
      `copy-in ${npm} /usr/local/lib`,
      'ln -s ../lib/npm/bin/npm-cli.js "$1"/usr/local/bin/npm',
      `echo registry=${registry} >"$1"/root/.npmrc`,
      'copy-in /etc/ssl /etc',
      'echo cafile=/etc/ssl/certs/ca-certificates.crt >>"$1"/root/.npmrc',
    ],
  });
  writeFileSync(path.join(scratch, 'containers.conf'), '[network]\nnetwork_config_dir = "/var/lib/cni"\n');
  const script = `
    mount -t tmpfs lib /var/lib
    mount -t tmpfs run /run
    base=$(buildah from scratch)
    buildah add -q "$base" ${scratch}/base.tar / >&2
    buildah commit -q --rm "$base" base >&2
    buildah build -q --build-arg BASE=localhost/base -t fairlead . >&2
    buildah run "$(buildah from fairlead)" sh -c 'id -u; fairlead agent --help | wc -l; fairlead --version; haproxy -v; getcap -r /usr/local'`;
  const buildah = { STORAGE_DRIVER: 'vfs', BUILDAH_ISOLATION: 'chroot', CONTAINERS_CONF: `${scratch}/containers.conf` };
  const options = { cwd: ROOT, env: { ...process.env, ...buildah }, encoding: 'utf8' } as const;
  const lines = execFileSync('unshare', ['--mount', 'sh', '-ec', script], options).split('\n');
  expect([lines[0], Number(lines[1]) > 20, lines[2]]).toEqual(['65532', true, VERSION]);
  expect(lines[3]).toMatch(/^HAProxy version 3\./);
  expect(lines).toContain('/usr/local/bin/setpriv-ports cap_net_bind_service=p');
});

test.for(Object.keys(MONITORING))("Prometheus accepts the alerts and the dashboard's queries of %s", (chart) => {
  const rules = MONITORING[chart].panels.map(([, , expr], index) => ({ record: `panel${index}`, expr }));
  const panels = path.join(scratch, 'panels.yaml');
  writeFileSync(panels, JSON.stringify({ groups: [{ name: 'panels', rules }] }));
  const alerts = path.join(ROOT, 'modules', chart, 'monitoring/alerts.yaml');
  const said = execFileSync(prometheusProgram('promtool'), ['check', 'rules', alerts, panels], { encoding: 'utf8' });
  expect(said.match(/SUCCESS/g)).toHaveLength(2);
});
