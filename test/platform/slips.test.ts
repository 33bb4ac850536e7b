import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { ADMISSION, configMap, platformCluster, shellHook } from '../lab/platform.ts';

const map = (name: string, more = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'default', ...more },
});

test('a folder that is emptied, broken or gone uninstalls nothing, and a module with broken hooks can still be turned off', async () => {
  const lab = await platformCluster();
  const { addModule, condition, data, configure } = lab;
  const reason = (name: string, wanted: string) =>
    expect.poll(async () => (await condition(name))?.reason).toBe(wanted);
  const member = (name: string) => ({
    'module.yaml': { name, exclusiveGroup: 'g' },
    'templates/a.yaml': configMap(name, { a: '1' }),
  });
  const emptied = addModule('emptied', { 'templates/a.yaml': configMap('emptied', { a: '1' }) });
  addModule('020-holder', member('holder'));
  addModule('broken', { 'hooks/a': '#!/bin/sh\nexit 1' });
  addModule('blind', { 'hooks/a': shellHook({ afterDeleteHelm: 1, kubernetes: [{ kind: 'Absent' }] }, '') });
  await lab.startPlatform();
  await Promise.all([lab.isReady('holder'), lab.isReady('emptied')]);

  for (const name of readdirSync(emptied)) rmSync(path.join(emptied, name), { recursive: true });
  addModule('020-holder', { 'openapi/values.yaml': '[' });
  addModule('010-rival', member('rival'));
  for (const name of ['broken', 'blind']) await configure(name, { enabled: false });
  await Promise.all([
    reason('emptied', 'Held'),
    reason('holder', 'Held'),
    reason('rival', 'Disabled'),
    reason('broken', 'Disabled'),
    reason('blind', 'Disabled'),
  ]);
  expect([await data('emptied'), await data('holder'), await data('rival')]).toEqual([
    { a: '1' },
    { a: '1' },
    undefined,
  ]);

  rmSync(emptied, { recursive: true });
  await configure('emptied', { enabled: false });
  await expect.poll(async () => (await condition('emptied')).message).toContain('folder is missing');
  await lab.helm('uninstall emptied');
  await expect.poll(() => lab.module('emptied')).toBeUndefined();
  expect(await data('emptied')).toBeUndefined();
});

test("published modules' habits work, a failed run leaves nothing behind, and no error shows a secret", async () => {
  const lab = await platformCluster();
  const { addModule, condition, get, configure } = lab;
  const exists = async (name: string) => !!(await get(`/api/v1/namespaces/default/configmaps/${name}`));
  const fails = (name: string) => expect.poll(() => condition(name)).toMatchObject({ reason: 'RunFailed' });
  const env = [
    { name: 'A', value: '1' },
    { name: 'A', value: '2' },
  ];
  const template = { metadata: { labels: { app: 'a' } }, spec: { containers: [{ name: 'a', image: 'a', env }] } };
  addModule('habits', {
    'templates/twice.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: twice\n  labels:\n    app: a\n    app: b\n',
    'templates/set.yaml': {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'a' },
      spec: { selector: { matchLabels: { app: 'a' } }, template },
    },
    'lib/python/dist/shipped.py': 'CONFIG = "{configVersion: v1}"',
    'hooks/a.py': '#!/usr/bin/env python3\nimport shipped\nprint(shipped.CONFIG)',
    'hooks/b': shellHook(
      { onStartup: 1, schedule: ['*/90 * * * * *', 'TZ=Asia/Tokyo 0 1 * * *'].map((crontab) => ({ crontab })) },
      `echo '{"name": "", "group": "g", "action": "expire", "labels": null}' >$METRICS_PATH`,
    ),
  });
  const rules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['configmaps'], operations: ['CREATE'] }];
  addModule('guard', {
    'hooks/a': shellHook(
      { kubernetesValidating: [{ name: 'a.example.com', rules, labelSelector: { matchLabels: { checked: 'yes' } } }] },
      `echo '{"allowed": true}' >$VALIDATING_RESPONSE_PATH`,
    ),
    'hooks/b': shellHook(
      { onStartup: 1 },
      `echo '${JSON.stringify({ operation: 'CreateIfNotExists', object: map('own', { labels: { checked: 'yes' } }) })}' >$KUBERNETES_PATCH_PATH`,
    ),
  });
  const breakable = (name: string) =>
    `{{ if .Values.${name}.bad }}${JSON.stringify(map('Not_A_Name'))}{{ else }}${JSON.stringify(map(`${name}-good`))}{{ end }}`;
  addModule('late', {
    'values.yaml': { lateEnabled: true, late: { bad: true } },
    'templates/a.yaml': breakable('late'),
    'templates/once.yaml': map('once', { annotations: { 'helm.sh/hook': 'post-install' } }),
  });
  addModule('orphan', { 'templates/a.yaml': breakable('orphan') });
  await lab.send('POST', '/api/v1/namespaces/default/secrets', {
    metadata: { name: 'odd' },
    stringData: { a: '{"password": "hunter2",}' },
  });
  addModule('filter', {
    'hooks/a': shellHook(
      {
        kubernetes: [
          { kind: 'Secret', nameSelector: { matchNames: ['odd'] }, jqFilter: '.data.a | @base64d | fromjson' },
        ],
      },
      '',
    ),
  });
  const secret = (pin: unknown) => ({
    'templates/a.yaml': {
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'pin' },
      stringData: { pin, other: 'hunter2' },
    },
  });
  addModule('pin', secret('1'));
  const first = await lab.startPlatform(ADMISSION);
  await Promise.all([...['habits', 'guard', 'orphan', 'pin'].map(lab.isReady), fails('late'), fails('filter')]);

  addModule('pin', secret(731942));
  await configure('late', { version: 1, settings: { bad: false } });
  await configure('orphan', { version: 1, settings: { bad: true } });
  await Promise.all([lab.isReady('late'), fails('orphan'), fails('pin')]);
  expect(await exists('once')).toBe(true);
  await configure('orphan', { enabled: false });
  await expect.poll(() => exists('orphan-good')).toBe(false);
  expect(first.stderr + (await lab.fairlead('module list')).stdout).not.toMatch(/hunter2|731942/);

  await first.stop();
  const second = await lab.startPlatform(ADMISSION);
  await second.printed('the modules have settled');
  expect(second.stderr).not.toMatch(/guard: .*failed/);
});
