import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { configMap, DECKHOUSE, platformCluster, shellHook, writeFiles } from '../lab/platform.ts';

const SECRETS = '/api/v1/namespaces/d8-system/secrets';
const TEXT_SETTING = { type: 'object', properties: { text: { type: 'string', default: 'default' } } };

function texted(name: string) {
  return {
    'openapi/config-values.yaml': TEXT_SETTING,
    'templates/a.yaml': configMap(name, { text: `.Values.${name}.text` }),
  };
}

function isAlive(pid: string) {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
}

test('a hook that hangs and a chart that fails hold up only themselves and what needs them, and ticks collapse', async () => {
  const lab = await platformCluster();
  const { addModule, condition, hub, lines } = lab;
  addModule('010-hung', { 'hooks/a': shellHook({ beforeHelm: 1 }, `sleep 1000 & echo $! >>${hub.dir}/pids; wait`) });
  addModule('020-broken', { 'templates/a.yaml': '{{ fail "no such luck" }}' });
  addModule('030-needy', {
    'module.yaml': { name: 'needy', requirements: { modules: { broken: '' } } },
    ...texted('needy'),
  });
  addModule('040-unreadable', { 'openapi/config-values.yaml': 'type: [' });
  addModule('050-loud', { 'hooks/a': shellHook({ onStartup: 1 }, 'yes') });
  addModule('060-stuck', {
    'hooks/a': shellHook({ schedule: [{ crontab: '* * * * * *' }] }, 'echo out of order >&2; exit 3'),
  });
  addModule('900-sound', texted('sound'));
  writeFiles(hub, 'global-hooks', {
    tick: shellHook({ schedule: [{ crontab: '* * * * * *' }] }, `echo >>${hub.dir}/ticks`),
  });
  const controller = await lab.startPlatform('--hook-timeout 8s');

  await lab.isReady('sound');
  await lab.configure('sound', { version: 1, settings: { text: 'changed' } });
  await expect.poll(() => lab.data('sound')).toEqual({ text: 'changed' });
  const says = (name: string, pattern: RegExp) =>
    expect.poll(() => condition(name)).toMatchObject({ status: 'False', message: expect.stringMatching(pattern) });
  await says('broken', /no such luck/);
  await says('needy', /waiting for broken/);
  await says('unreadable', /config-values\.yaml:1:/);
  await says('loud', /printed more than the limit/);
  await says('stuck', /status 3: out of order/);
  await says('hung', /hooks\/a did not end within its limit of 8 s/);
  await expect.poll(() => isAlive(lines('pids')[0])).toBe(false);

  expect(lines('ticks').length).toBeGreaterThan(3);
  const { queues } = JSON.parse((await lab.fairlead('queue list -o json')).stdout);
  expect(Math.max(...queues.map(({ tasks }) => tasks.length))).toBeLessThanOrEqual(2);
  expect((await lab.fairlead('queue list')).stdout).toMatch(
    /broken, queue converge.*\n {2}1\. ModuleRun\n {2}! .*no such luck/,
  );
  const { body } = await lab.page('http://127.0.0.1:4222/metrics');
  expect(body).toMatch(/^deckhouse_module_run_errors_total\{module="broken"\} [1-9]/m);
  expect(body).toMatch(
    /^deckhouse_module_hook_errors_total\{module="stuck",hook="hooks\/a",binding="schedule",queue="main"/m,
  );
  expect(body).toMatch(/^deckhouse_tasks_queue_length\{.*module="broken".*\} 1/m);
  await expect.poll(() => lab.page('http://127.0.0.1:4222/readyz')).toMatchObject({ status: 200 });
  expect((await lab.page('http://127.0.0.1:4222/status/converge')).body).toContain('STARTUP_CONVERGE_DONE');

  addModule('020-broken', { 'templates/a.yaml': configMap('broken') });
  await lab.isReady('needy');
  await expect.poll(() => lines('pids').length).toBeGreaterThan(1);
  await controller.stop('SIGKILL');
  await expect.poll(() => lines('pids').some(isAlive)).toBe(false);
});

test('settings that do not fit are ignored and reported, before the module came and across a restart', async () => {
  const lab = await platformCluster();
  const { configure, configMessage, data } = lab;
  lab.addModule('kept', texted('kept'));
  const first = await lab.startPlatform();
  await expect.poll(() => lab.get(`${DECKHOUSE}/moduleconfigs`)).toBeDefined();
  await configure('demo', { version: 1, settings: { text: { crt: 'hunter2' } } });
  await configure('kept', { version: 1, settings: { text: 'good' } });
  await expect.poll(() => configMessage('demo')).toMatch(/no module has this name/);
  await expect.poll(() => data('kept')).toEqual({ text: 'good' });
  await configure('kept', { version: 1, settings: { txet: 'bad' } });
  await expect.poll(() => configMessage('kept')).toMatch(/txet is not a known field: did you mean text/);
  await expect.poll(() => lab.get(`${SECRETS}/accepted-config.kept`)).toBeDefined();
  await first.stop();

  lab.addModule('demo', texted('demo'));
  const second = await lab.startPlatform();
  await expect
    .poll(() => configMessage('demo'))
    .toMatch(/spec\.settings\.text must be string\. This config is ignored/);
  await second.printed('the modules have settled');
  expect([await data('demo'), await data('kept')]).toEqual([{ text: 'default' }, { text: 'good' }]);
  expect(first.stderr + second.stderr + (await configMessage('demo'))).not.toContain('hunter2');
  await configure('demo', { version: 1, settings: { text: 'mended' } });
  await expect.poll(() => data('demo')).toEqual({ text: 'mended' });
  await expect.poll(() => configMessage('demo')).toBe('');
});

test("a release that is stuck in any state is recovered or removed, and a Helm hook's object is not missed", async () => {
  const lab = await platformCluster();
  const { addModule, data, revisions, send } = lab;
  const states = {
    installing: 'pending-install',
    upgrading: 'pending-upgrade',
    returning: 'pending-rollback',
    wanted: 'uninstalling',
    leaving: 'uninstalling',
  };
  for (const name of Object.keys(states)) addModule(name, texted(name));
  const annotations = { 'helm.sh/hook': 'post-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] } };
  const job = {
    apiVersion: 'batch/v1',
    kind: 'Job',
    metadata: { name: 'once', namespace: 'default', annotations },
    spec: { template },
  };
  addModule('jobbing', { ...texted('jobbing'), 'templates/job.yaml': job });
  const first = await lab.startPlatform();
  const url = '/apis/batch/v1/namespaces/default/jobs/once';
  await expect.poll(() => lab.get(url)).toBeDefined();
  const time = '2030-01-01T00:00:00Z';
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  await send('PATCH', `${url}/status`, { status: { startTime: time, completionTime: time, succeeded: 1, conditions } });
  await first.printed('the modules have settled');
  expect(await lab.get(url)).toBeUndefined();
  await first.stop();

  for (const [name, status] of Object.entries(states)) {
    const secret = `${SECRETS}/sh.helm.release.v1.${name}.v1`;
    const record = JSON.parse(gunzipSync(Buffer.from(atob((await lab.get(secret)).data.release), 'base64')).toString());
    const release = btoa(gzipSync(JSON.stringify({ ...record, info: { ...record.info, status } })).toString('base64'));
    await send('PATCH', secret, { metadata: { labels: { status } }, data: { release } });
    await send('PATCH', `/api/v1/namespaces/default/configmaps/${name}`, { data: { text: 'half applied' } });
  }
  await lab.configure('leaving', { enabled: false });
  await (await lab.startPlatform()).printed('the modules have settled');

  for (const name of ['installing', 'upgrading', 'returning', 'wanted']) {
    expect(await data(name), name).toEqual({ text: 'default' });
    expect((await revisions(name)).at(-1), name).toBe(`${name === 'installing' ? 1 : 2} deployed`);
  }
  await expect.poll(() => revisions('leaving')).toEqual([]);
  expect(await data('leaving')).toBeUndefined();
  expect(await revisions('jobbing')).toEqual(['1 deployed']);
});
