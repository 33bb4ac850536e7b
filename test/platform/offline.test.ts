import { cpSync, readdirSync, readFileSync, statSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { MODULES } from '../../scripts/checkout.js';
import { bareHost, ROOT } from '../lab/host.ts';
import { configMap, platformPath, shellHook, writeFiles } from '../lab/platform.ts';

const GREETER = path.join(ROOT, 'examples/modules/greeter');
const CONFIG =
  'apiVersion: deckhouse.io/v1alpha1\nkind: ModuleConfig\nmetadata:\n  name: greeter\nspec:\n  version: 1\n  settings:\n    message: Ahoy\n';

async function offline() {
  const host = await bareHost();
  const env = { PATH: platformPath(), KUBECONFIG: '/nowhere' };
  return { host, module: (args: string) => host.fairlead(`module ${args}`, { env }) };
}

test("render takes a ModuleConfig and stand-ins for hooks' values, however the files were saved", async () => {
  const { host, module } = await offline();
  host.write('config.yaml', CONFIG);
  host.write('found.yaml', { greeter: { internal: { nodes: ['a', 'b'] } } });
  const clean = await module(`render ${GREETER} -f config.yaml -f found.yaml`);
  expect(clean).toMatchObject({
    status: 0,
    stderr: '',
    stdout: expect.stringMatching(/greeting: "Ahoy"[^]*nodes: "a,b"/),
  });

  const typed = (text: string) => `\uFEFF---\n${text}---\n# the end\n`.replaceAll('\n', '\r\n');
  cpSync(GREETER, path.join(host.dir, 'typed'), { recursive: true });
  for (const name of [
    'module.yaml',
    'openapi/config-values.yaml',
    'openapi/values.yaml',
    'openapi/conversions/v2.yaml',
    'crds/guests.yaml',
  ])
    host.write(
      `typed/${name}`,
      typed(
        readFileSync(path.join(GREETER, name), 'utf8')
          .replace(/version: 2/, 'version: "2"')
          .replace('Preview', 'preview'),
      ),
    );
  host.write('config.yaml', typed(CONFIG.replace('version: 1', 'version: "1"')));
  expect(await module('render typed -f config.yaml -f found.yaml')).toEqual(clean);
  expect(await module('lint typed')).toMatchObject({ status: 0, stderr: '' });

  host.write('config.yaml', CONFIG.replace('message', 'mesage'));
  expect(await module(`render ${GREETER} -f config.yaml`)).toMatchObject({
    status: 2,
    stdout: '',
    stderr: expect.stringMatching(/^config.yaml: .*mesage is not a known/),
  });
  host.write('config.yaml', CONFIG.replace('name: greeter', 'name: other'));
  expect((await module(`render ${GREETER} -f config.yaml`)).status).toBe(2);
  for (const target of ['./nowhere', '.']) expect((await module(`render ${target}`)).status).toBe(2);
});

test("the example and Fairlead's own modules pass lint", async () => {
  const { module } = await offline();
  for (const dir of [GREETER, ...MODULES.map((each) => path.join(ROOT, each))])
    expect(await module(`lint ${dir}`)).toEqual({ status: 0, stdout: 'Valid.\n', stderr: '' });
});

test('lint lists every fault with its file', async () => {
  const { host, module } = await offline();
  writeFiles(host, 'bad', {
    'openapi/conversions/v2.yaml': { version: 2, conversions: ['.a |'] },
    'crds/a.yaml': configMap('a'),
    'hooks/cron': shellHook({ schedule: [{ crontab: 'daily' }] }, ''),
    'hooks/filter': shellHook({ kubernetes: [{ kind: 'Pod', jqFilter: '{' }] }, ''),
    'hooks/windows': '#!/bin/bash\r\n',
    'hooks/idle.sh': '',
    enabled: 'true',
    'templates/a.yaml': '{{ .Values.bad.a.b }}',
  });
  const { status, stdout } = await module('lint bad -o json');
  const { errors, warnings } = JSON.parse(stdout);
  expect(status).toBe(2);
  expect(errors.map(({ file }) => file).sort()).toEqual([
    ...['crds/a.yaml', 'enabled', 'hooks/filter', 'hooks/windows', 'openapi/conversions/v2.yaml', 'templates'].map(
      (name) => `bad/${name}`,
    ),
    'hooks/cron --config',
  ]);
  expect(warnings).toMatchObject([{ file: 'bad/hooks/idle.sh' }]);

  writeFiles(host, 'worse', {
    'module.yaml': 'name: worse\nrequirements:\n  kubernetes: newest\n',
    'values.yaml': 'a: [',
  });
  expect((await module('lint worse')).stderr).toMatch(
    /^worse\/module.yaml:3:15: .*range of versions.*\nworse\/values.yaml:\d/,
  );
});

test("the shell library reads and writes paths that hold dots, dashes and jq's own syntax", async () => {
  const { host } = await offline();
  const env = {
    VALUES_PATH: host.write('values', { m: { 'a.b': { 'c-d': ['x', false] } } }),
    VALUES_JSON_PATCH_PATH: host.write('patch', ''),
    BINDING_CONTEXT_PATH: host.write(
      'context',
      JSON.stringify(['Added', 'Deleted'].map((watchEvent) => ({ binding: 'pods', type: 'Event', watchEvent }))),
    ),
  };
  const script = `source ${ROOT}/src/platform/runtime/shell_lib.sh
    __on_kubernetes::pods::added_or_modified() {
      values::get 'm."a.b".c-d.0'
      values::is_false "m.'a.b'.c-d[1]" && values::array_has 'm."a.b".c-d' x && ! values::has m.none.deeper && echo holds
      values::set 'm."e/f"' '") | halt'
      values::set m.n 1
      values::unset 'm."a.b"'
    }
    __main__() { context::get watchEvent; values::jq -c .m; values::get --required m.none; echo unreached; }
    hook::run`;
  expect(await host.run(['bash', '-c', script], { env })).toMatchObject({
    stdout: 'x\nholds\nDeleted\n{"e/f":"\\") | halt","n":1}\n',
    stderr: expect.stringContaining('m.none is required'),
  });
  expect(
    readFileSync(env.VALUES_JSON_PATCH_PATH, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    { op: 'add', path: '/m/e~1f', value: '") | halt' },
    { op: 'add', path: '/m/n', value: 1 },
    { op: 'remove', path: '/m/a.b' },
  ]);
});

test('the init step makes the downloaded folder private, and may run again', async () => {
  const { host, module } = await offline();
  for (let n = 0; n < 2; n++) expect((await module('prepare downloaded')).status).toBe(0);
  const dir = path.join(host.dir, 'downloaded');
  expect([statSync(dir).mode & 0o777, readdirSync(dir)]).toEqual([0o700, ['modules']]);
});
