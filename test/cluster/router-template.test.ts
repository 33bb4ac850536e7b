import { chmodSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { routerCluster } from '../lab/router-cluster.ts';
import { route, secret, service, tls } from '../router/manifests.ts';

const TEMPLATE = `{{ define "conf/routes" }}{{ range $key, $route := .State -}}
{{ $key }} {{ .Host }} {{ index .Annotations "team" }} {{ .ActiveEndpoints }} {{ len .Certificates }}
{{ end }}{{ end }}`;

test("a cluster's routes reach a template, and are admitted only once its script has worked", async () => {
  const cluster = await routerCluster();
  const { hub, put, admitted, admissions } = cluster;
  const read = (name: string) => readFileSync(path.join(hub.dir, 'work', name), 'utf8');
  hub.write('template', TEMPLATE);
  hub.write('reload', '#!/bin/sh\n[ ! -e ../broken ]\n');
  chmodSync(path.join(hub.dir, 'reload'), 0o755);
  const own = certificate('a.example.com');
  const web = (team: string) =>
    route('web', 'a.example.com', 'web', tls('edge', undefined, { externalCertificate: { name: 'own' } }), { team });
  await put(service('web', await cluster.pod('web')), secret('own', own), web('red'));
  const router = await cluster.start('--working-dir work', {
    TEMPLATE_FILE: 'template',
    RELOAD_SCRIPT: 'reload',
    RELOAD_INTERVAL: '10ms',
  });
  await admitted('web', { public: 'True' });
  expect(read('conf/routes')).toBe('default:web a.example.com red 1 1\n');
  expect(read('router/certs/default:web.pem')).toBe(own.key + own.cert);

  hub.write('broken', '');
  await put(route('new', 'b.example.com', 'web'), web('blue'));
  await expect.poll(() => router.stderr.split('The last good files stay').length).toBeGreaterThan(2);
  expect(await admissions('new')).toEqual({});

  await hub.sh('rm broken');
  await admitted('new', { public: 'True' });
  expect(read('conf/routes')).toBe('default:new b.example.com  1 0\ndefault:web a.example.com blue 1 1\n');
});
