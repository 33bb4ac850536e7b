import { expect, test } from 'vitest';
import { configMap, platformCluster, shellHook, writeFiles } from '../lab/platform.ts';

const MAPS = '/api/v1/namespaces/default/configmaps';

test("a hook's bindings give it the contexts and snapshots of the contract", async () => {
  const lab = await platformCluster();
  const { hub, send } = lab;
  const recording = (name: string, config: object) => ({
    [`hooks/${name}`]: shellHook(config, `jq -c '.[]' $BINDING_CONTEXT_PATH >>${hub.dir}/${name}`),
  });
  const seen = (name: string) => lab.lines(name).map((line) => JSON.parse(line));
  const light = { kind: 'cm', jqFilter: '.data.a', keepFullObjectsInMemory: false };
  const watched = { ...light, name: 'maps', labelSelector: { matchLabels: { watched: 'yes' } } };
  const named = { nameSelector: { matchNames: ['one'] }, namespace: { nameSelector: { matchNames: ['default'] } } };
  const stages = { onStartup: 1, beforeHelm: 1, afterHelm: 1, beforeDeleteHelm: 1, afterDeleteHelm: 1 };
  lab.addModule('demo', {
    'templates/a.yaml': configMap('demo'),
    ...recording('events', { kubernetes: [watched] }),
    ...recording('stages', {
      ...stages,
      kubernetes: [{ ...watched, executeHookOnEvent: [], executeHookOnSynchronization: false }],
    }),
    ...recording('grouped', {
      kubernetes: [
        { ...named, name: 'several', group: 'g', kind: 'ConfigMaps', jqFilter: '.data[]' },
        { ...named, ...light, name: 'none', group: 'g', jqFilter: 'empty' },
      ],
    }),
    ...recording('spaces', {
      kubernetes: [
        {
          ...light,
          name: 'maps',
          queue: 'own',
          includeSnapshotsFrom: ['maps'],
          namespace: { labelSelector: { matchLabels: { profile: 'true' } } },
        },
      ],
    }),
    ...recording('ticks', { schedule: [{ name: 'tick', crontab: '* * * * * *' }] }),
    'hooks/lib/no-hook': '#!/bin/false',
  });
  await send('POST', MAPS, { metadata: { name: 'one', labels: { watched: 'yes' } }, data: { a: '1', b: '2' } });
  await send('POST', '/api/v1/namespaces', { metadata: { name: 'team' } });
  await send('POST', '/api/v1/namespaces/team/configmaps', { metadata: { name: 'theirs' }, data: { a: 't' } });
  await lab.startPlatform();
  await lab.isReady('demo');

  const object = expect.objectContaining({ kind: 'ConfigMap', apiVersion: 'v1' });
  const snapshots = { several: [{ object, filterResult: ['1', '2'] }], none: [{ filterResult: null }] };
  expect(seen('grouped')).toEqual([{ binding: 'none', type: 'Group', groupName: 'g', snapshots }]);
  await send('PATCH', `${MAPS}/one`, { data: { b: 'outside the filter' } });
  await send('PATCH', `${MAPS}/one`, { data: { a: '3' } });
  await send('POST', MAPS, { metadata: { name: 'two', labels: { watched: 'yes' } }, data: { a: '4' } });
  await send('PATCH', `${MAPS}/one`, { metadata: { labels: null } });
  const event = (watchEvent: string, filterResult: string) => ({
    binding: 'maps',
    type: 'Event',
    watchEvent,
    filterResult,
  });
  await expect
    .poll(() => seen('events'))
    .toEqual([
      { binding: 'maps', type: 'Synchronization', objects: [{ filterResult: '1' }] },
      ...[event('Modified', '3'), event('Added', '4'), event('Deleted', '3')],
    ]);

  await send('PATCH', '/api/v1/namespaces/team', { metadata: { labels: { profile: 'true' } } });
  await expect
    .poll(() => seen('spaces')[1])
    .toEqual({ ...event('Added', 't'), snapshots: { maps: [{ filterResult: 't' }] } });
  await send('PATCH', '/api/v1/namespaces/team', { metadata: { labels: { profile: null } } });
  await expect.poll(() => seen('spaces')[2]).toEqual({ ...event('Deleted', 't'), snapshots: { maps: [] } });
  await expect.poll(() => seen('ticks')[0]).toEqual({ binding: 'tick', type: 'Schedule' });

  await lab.configure('demo', { enabled: false });
  const stage = (binding: string, filterResult: string) => ({ binding, snapshots: { maps: [{ filterResult }] } });
  await expect
    .poll(() => seen('stages'))
    .toEqual([
      { binding: 'onStartup' },
      ...[
        stage('beforeHelm', '1'),
        stage('afterHelm', '1'),
        stage('beforeDeleteHelm', '4'),
        stage('afterDeleteHelm', '4'),
      ],
    ]);
});

test("what hooks write changes objects, values and metrics, and a batch's entries are hooks too", async () => {
  const lab = await platformCluster();
  const { addModule, data, send, condition } = lab;
  for (const name of ['kept', 'merged', 'listed', 'filtered', 'gone'])
    await send('POST', MAPS, { metadata: { name }, data: { a: 'old' } });
  await send('POST', '/api/v1/nodes', { metadata: { name: 'edge' } });
  const object = (name: string) =>
    JSON.stringify({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { name, namespace: 'default' },
      data: { a: 'new' },
    });
  addModule('writer', {
    'templates/a.yaml': configMap('writer', {
      shell: '.Values.writer.shell',
      python: '.Values.writer.python.deep',
      late: '.Values.writer.late',
    }),
    'hooks/a.sh': `#!/bin/bash
source "$FAIRLEAD_SHELL_LIB"
__config__() { echo '{configVersion: v1, onStartup: 1, afterHelm: 1}'; }
__on_startup() {
  kubernetes::create_json <<<'${object('made')}'
  kubernetes::create_if_not_exists_yaml <<<'${object('kept')}'
  kubernetes::merge_patch default v1 configmaps merged <<<'{"data": {"b": "added"}}'
  kubernetes::patch_jq default cm/filtered '.data.a |= ascii_upcase'
  kubernetes::delete_if_exists::non_blocking default configmap/gone
  values::set writer.shell "$(module::name::camel_case) at $(module::public_domain x), $(env | grep -c LEAK)"
}
__main__() { values::set writer.late true; }
hook::run "$@"`,
    'hooks/b.py': `#!/usr/bin/env python3
from deckhouse import hook
from dotmap import DotMap
import yaml
def main(ctx):
    ctx.values = DotMap(ctx.values)
    ctx.values.writer.python.deep = yaml.safe_load("[1, 2]")
    ctx.kubernetes.json_patch("ConfigMap", "default", "listed", [{"op": "remove", "path": "/data/a"}])
    ctx.kubernetes.merge_patch("Pod", "default", "absent", {"a": 1}, ignoreMissingObject=True)
    ctx.metrics.collect({"name": "took", "action": "observe", "value": 2, "buckets": [1, 5]})
hook.run(main, config="{configVersion: v1, onStartup: 2}")`,
  });
  const patch = (operation: object, file = 'VALUES_JSON_PATCH_PATH') => `echo '${JSON.stringify(operation)}' >$${file}`;
  addModule('trespasser', {
    'hooks/a': shellHook({ onStartup: 1 }, patch({ op: 'add', path: '/global/x', value: 1 })),
  });
  addModule('meddler', {
    'hooks/a': shellHook(
      { onStartup: 1 },
      patch({ op: 'add', path: '/meddler/x', value: 1 }, 'CONFIG_VALUES_JSON_PATCH_PATH'),
    ),
  });
  const status = {
    operation: 'MergePatch',
    kind: 'Node',
    name: 'edge',
    subresource: '/status',
    ignoreHookError: true,
    mergePatch: { status: { phase: 'Pending' } },
  };
  addModule('failing', { 'hooks/a': shellHook({ onStartup: 1 }, `${patch(status, 'KUBERNETES_PATCH_PATH')}; exit 1`) });
  const entry = {
    metadata: { name: 'names' },
    kubernetes: [{ name: 'nodes', apiVersion: 'v1', kind: 'Node', jqFilter: '.metadata.name' }],
  };
  addModule('batch', {
    'templates/a.yaml': configMap('batch', { nodes: '.Values.batch.nodes' }),
    'hooks/all': `#!/bin/bash
case "$*" in
  'hook list') echo 'Found 1 items' ;;
  'hook config') echo '${JSON.stringify({ version: 'v1', hooks: [entry], has_settings_check: true })}' ;;
  'hook run 0') jq --arg m $MODULE_NAME '{op: "add", path: "/\\($m)/nodes", value: [.[0].snapshots.nodes[].filterResult]}' $BINDING_CONTEXT_PATH >$VALUES_JSON_PATCH_PATH ;;
  'hook check') ! grep -q odd $SETTINGS_PATH || { echo '{"valid": false, "message": "that is odd"}' >&2; exit 1; } ;;
  *) exit 2 ;;
esac`,
  });
  await lab.startPlatform('', { LEAK: 'secret' });

  await expect
    .poll(() => data('writer'))
    .toEqual({ shell: 'writer at x.cluster.local, 0', python: '[1 2]', late: 'true' });
  const maps = await Promise.all(['made', 'kept', 'merged', 'listed', 'filtered', 'gone'].map((name) => data(name)));
  expect(maps).toEqual([{ a: 'new' }, { a: 'old' }, { a: 'old', b: 'added' }, undefined, { a: 'OLD' }, undefined]);
  expect((await lab.page('http://127.0.0.1:4222/metrics/hooks')).body).toContain(
    'took_bucket{hook="hooks/b.py",le="5",module="writer"} 1',
  );
  await lab.configure('writer', { version: 1, settings: { other: 1 } });
  await expect
    .poll(async () => JSON.parse((await lab.fairlead('module values writer -o json')).stdout).writer)
    .toMatchObject({ other: 1, python: { deep: [1, 2] } });

  const message = async (name: string) => (await condition(name))?.message;
  await expect.poll(() => message('trespasser')).toMatch(/may change only \/trespasser/);
  await expect.poll(() => message('meddler')).toMatch(/may not change the user's settings/);
  await expect.poll(() => lab.get('/api/v1/nodes/edge')).toMatchObject({ status: { phase: 'Pending' } });
  await expect.poll(() => data('batch')).toEqual({ nodes: '[edge]' });
  await lab.configure('batch', { version: 1, settings: { a: 'odd' } });
  await expect.poll(() => message('batch')).toMatch(/that is odd/);
});

test("with chroot-mode, a hook and an enabled script see neither the controller's files nor another module's", async () => {
  const lab = await platformCluster();
  const { hub, data, send } = lab;
  const other = lab.addModule('other', {
    secret: 'theirs',
    'hooks/a': shellHook({ beforeHelm: 1 }, 'echo theirs >$TMPDIR/left'),
  });
  const own = writeFiles(hub, 'modules/prying', { mine: 'mine' });
  const places = {
    own: `${own}/mine`,
    kubeconfig: lab.kubeconfig,
    other: `${other}/secret`,
    state: `${hub.stateDir}/platform/debug.sock`,
    byProc: `/proc/1/root${lab.kubeconfig}`,
  };
  const look = Object.entries(places)
    .map(([name, file]) => `[ ! -e ${file} ] || printf '${name} '`)
    .join('; ');
  lab.addModule('prying', {
    enabled: `#!/bin/sh\nif [ -e ${lab.kubeconfig} ] && grep -q strict $CONFIG_VALUES_PATH; then echo false; else echo true; fi >$MODULE_ENABLED_RESULT`,
    'templates/a.yaml': configMap('prying', { sees: '.Values.prying.sees', python: '.Values.prying.python' }),
    'hooks/a': shellHook(
      { beforeHelm: 1 },
      `sees=$(${look}; cat $TMPDIR/left 2>/dev/null; echo mine >$TMPDIR/left; touch ${own}/.written 2>/dev/null && printf 'writes '; [ -z "$KUBECONFIG" ] || printf cluster)
source "$FAIRLEAD_SHELL_LIB"; values::set prying.sees "$sees"`,
    ),
    'hooks/b.py': `#!/usr/bin/env python3
import os, yaml
from deckhouse import hook
def main(ctx): ctx.values["prying"]["python"] = os.path.exists("${lab.kubeconfig}")
hook.run(main, config="{configVersion: v1, beforeHelm: 2}")`,
  });
  const controller = await lab.startPlatform();
  await expect
    .poll(() => data('prying'))
    .toEqual({ sees: expect.stringMatching(/^own kubeconfig other state .*writes cluster$/), python: 'true' });

  await send('POST', '/api/v1/namespaces/d8-system/configmaps', { metadata: { name: 'chroot-mode' } });
  await controller.printed('hooks are isolated');
  await lab.configure('global', { version: 2, settings: { storageClass: 'strict' } });
  await expect.poll(() => data('prying')).toEqual({ sees: 'own ', python: 'false' });
});
