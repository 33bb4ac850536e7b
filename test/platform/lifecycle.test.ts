import { readdirSync, rmSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { configMap, DECKHOUSE, platformCluster, shellHook, writeFiles } from '../lab/platform.ts';

test('the example module is installed, changed, healed, left alone by a restart, and removed', async () => {
  const lab = await platformCluster();
  const { send, configure, fairlead, revisions, page } = lab;
  const greetings = () => lab.data('greetings', 'd8-greeter');
  lab.addExample();
  await send('POST', '/api/v1/nodes', { metadata: { name: 'edge-1' } });
  const first = await lab.startPlatform();
  await expect
    .poll(() => lab.module('greeter'))
    .toMatchObject({
      properties: { source: 'Embedded', stage: 'Preview', weight: 900 },
      status: { phase: 'Downloaded' },
    });

  expect(await fairlead('module enable greter')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/did you mean greeter/),
  });
  expect(await fairlead('module enable greeter')).toMatchObject({ status: 0 });
  await lab.isReady('greeter');
  expect(await greetings()).toEqual({ greeting: 'Hello', host: 'greeter.cluster.local', nodes: 'edge-1', guests: '' });
  expect((await lab.module('greeter')).status.hooksState).toBe('hooks/guests.py: ok\nhooks/nodes.sh: ok');
  const crd = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions/guests.example.com';
  expect((await lab.get(crd)).metadata.labels).toEqual({ heritage: 'deckhouse' });
  expect(await revisions('greeter')).toEqual(['1 deployed']);

  await configure('greeter', { enabled: true, version: 1, settings: { message: 'Ahoy' } });
  await expect.poll(greetings).toMatchObject({ greeting: 'Ahoy' });
  const stored = await lab.get(`${DECKHOUSE}/moduleconfigs/greeter`);
  expect(stored).toMatchObject({ spec: { settings: { message: 'Ahoy' } }, status: { version: '2' } });
  await send('POST', '/api/v1/nodes', { metadata: { name: 'edge-2' } });
  await send('POST', '/apis/example.com/v1/guests', {
    apiVersion: 'example.com/v1',
    kind: 'Guest',
    metadata: { name: 'ada' },
  });
  await configure('global', { version: 2, settings: { modules: { publicDomainTemplate: '%s.example.com' } } });
  const wanted = { greeting: 'Ahoy', host: 'greeter.example.com', nodes: 'edge-1,edge-2', guests: 'ada' };
  await expect.poll(greetings).toEqual(wanted);

  await expect.poll(async () => (await fairlead('queue list')).stdout).toMatch(/^Tasks: 0/);
  expect(JSON.parse((await fairlead('module values greeter -o json')).stdout)).toMatchObject({
    global: { enabledModules: ['greeter'] },
    greeter: { maxGuests: 10, internal: { guests: ['ada'] } },
  });
  expect((await fairlead('module render greeter')).stdout).toContain('greeting: "Ahoy"');
  expect((await fairlead('module list')).stdout).toMatch(/greeter +true +Ready +\S+ +Embedded/);
  expect((await page('http://127.0.0.1:4222/metrics/hooks')).body).toContain(
    'greeter_guests{hook="hooks/guests.py",module="greeter"} 1',
  );

  await send('DELETE', '/api/v1/namespaces/d8-greeter/configmaps/greetings');
  await expect.poll(greetings).toEqual(wanted);
  await expect.poll(async () => (await revisions('greeter')).at(-1)).toMatch(/deployed/);
  expect(await revisions('greeter')).toHaveLength(3);

  expect(await first.stop()).toMatchObject({ status: 0 });
  expect(readdirSync(path.join(lab.hub.stateDir, 'platform'))).toEqual([]);
  const before = lab.writes().length;
  const second = await lab.startPlatform();
  await second.printed('the modules have settled');
  const written = lab
    .writes()
    .slice(before)
    .map(({ resource }) => resource);
  expect(new Set(written)).toEqual(new Set(['leases', 'customresourcedefinitions']));

  expect(await fairlead('module disable greeter')).toMatchObject({ status: 0 });
  await expect.poll(() => lab.condition('greeter')).toMatchObject({ status: 'False', reason: 'Disabled' });
  expect([await greetings(), await revisions('greeter')]).toEqual([undefined, []]);
  expect(await lab.get('/apis/example.com/v1/guests/ada')).toBeDefined();
  expect((await page('http://127.0.0.1:4222/metrics/hooks')).body).toBe('');
});

test('bundles, requirements, scripts and global hooks decide what is on, and changes to them take effect live', async () => {
  const lab = await platformCluster();
  const { addModule, configure, condition, data, hub } = lab;
  const note = (word: string) => `echo "${word}" >>${hub.dir}/order`;
  const plain = (name: string, files = {}) =>
    addModule(name, {
      'values.yaml': '',
      'templates/a.yaml': configMap(name.replace(/^\d+-/, ''), { enabled: '.Values.global.enabledModules' }),
      ...files,
    });
  const staged = (name: string) => ({
    'hooks/a': shellHook(
      { afterHelm: 1, beforeDeleteHelm: 1 },
      `sleep 0.2; ${note(`${name} $(jq -r '.[0].binding' $BINDING_CONTEXT_PATH)`)}`,
    ),
  });
  plain('900-base', staged('base'));
  plain('100-app', { ...staged('app'), 'module.yaml': { name: 'app', requirements: { modules: { base: '>= 0.1' } } } });
  plain('future', { 'module.yaml': { name: 'future', requirements: { kubernetes: '>= 9' } } });
  plain('shy', { enabled: '#!/bin/sh\necho false >$MODULE_ENABLED_RESULT; echo "not today" >$MODULE_ENABLED_REASON' });
  plain('hooked');
  plain('cni-demo');
  writeFiles(hub, 'modules', {
    'values.yaml': { global: { discovery: { clusterDomain: 'corp.example' } } },
    'values-default.yaml': {
      baseEnabled: true,
      appEnabled: true,
      futureEnabled: true,
      shyEnabled: true,
      cniDemoEnabled: true,
    },
  });
  writeFiles(hub, 'global-hooks', {
    'on.sh': shellHook(
      { onStartup: 1 },
      `echo '{"op":"add","path":"/hookedEnabled","value":true}' >$VALUES_JSON_PATCH_PATH`,
    ),
  });
  const controller = await lab.startPlatform();
  await controller.printed('the modules have settled');

  await lab.isReady('app');
  expect(await data('app')).toEqual({ enabled: '[app base cni-demo hooked]' });
  expect(lab.lines('order')).toEqual(['base afterHelm', 'app afterHelm']);
  expect(await condition('future')).toMatchObject({
    status: 'False',
    message: expect.stringMatching(/needs Kubernetes >= 9/),
  });
  expect(await condition('shy')).toMatchObject({ status: 'False', message: expect.stringMatching(/not today/) });
  const { global } = JSON.parse((await lab.fairlead('module values global -o json')).stdout);
  expect(global.discovery).toMatchObject({
    clusterDomain: 'corp.example',
    kubernetesVersion: expect.stringMatching(/^1\.\d+\.\d+$/),
  });
  expect(global.internal.modules.kubeRBACProxyCA.cert).toContain('BEGIN CERTIFICATE');

  await configure('deckhouse', { version: 1, settings: { bundle: 'Minimal' } });
  await expect.poll(() => data('hooked')).toEqual({ enabled: '[cni-demo hooked]' });
  await expect.poll(() => condition('base')).toMatchObject({ reason: 'Disabled' });
  expect(lab.lines('order').slice(2)).toEqual(['app beforeDeleteHelm', 'base beforeDeleteHelm']);
  expect(await condition('cni-demo', 'EnabledByModuleManager')).toMatchObject({
    status: 'True',
    reason: 'DisablingNotAllowed',
  });
  expect(await lab.fairlead('module disable cni-demo')).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/--allow-disabling/),
  });

  await configure('deckhouse', { version: 1, settings: { bundle: 'Minimal', logLevel: 'Error' } });
  await lab.fairlead('module disable cni-demo --allow-disabling');
  await expect.poll(() => condition('cni-demo')).toMatchObject({ reason: 'Disabled' });
  expect(controller.stderr).not.toContain('cni-demo: removed');

  await configure('hooked', { maintenance: 'NoResourceReconciliation' });
  await expect.poll(() => condition('hooked')).toMatchObject({ reason: 'Maintenance' });
  await lab.send('DELETE', '/api/v1/namespaces/default/configmaps/hooked');
  await configure('base', { enabled: true });
  await lab.isReady('base');
  expect(await data('hooked')).toBeUndefined();
  await configure('hooked', {});
  await expect.poll(() => data('hooked')).toEqual({ enabled: '[base hooked]' });

  rmSync(path.join(lab.modulesDir, 'hooked'), { recursive: true });
  await expect
    .poll(() => condition('hooked'))
    .toMatchObject({ reason: 'Held', message: expect.stringMatching(/folder is missing/) });
  expect(await data('hooked')).toBeDefined();
});
