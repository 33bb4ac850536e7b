import { readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { configMap } from '../../lab/platform.ts';
import { ROOT } from '../../lab/host.ts';
import { appendFiles, changeSettings, FAIRLEAD, fairlead, moduleConfig } from '../platform.ts';
import { apply, conditionOf, get, list, save, scratch, sh } from '../site.ts';

const IN_CLUSTER = 'registry.d8-system.svc:5001/system/deckhouse';

/** Waits until the module's pods run with the Secret of that mode. */
async function enter(mode: string) {
  await changeSettings({ registry: { mode } });
  await expect
    .poll(async () => {
      const { registry } = JSON.parse(await fairlead('module values global -o json')).global.internal;
      const { data } = await get('secret/registry-config -n d8-system');
      const pods = await list('pods -n d8-system -l "app in (registry, registry-nodes)"');
      const isFresh = (pod) =>
        pod.metadata.annotations['fairlead.io/checksum'] === registry.checksum &&
        conditionOf(pod, 'Ready')?.status === 'True';
      return [registry.mode, /https:..\d/.test(atob(data['hosts.toml'])), pods.map(isFresh)];
    })
    .toEqual([mode, true, [true, true, true, true]]);
}

/** What a pod prints that gets its image through the in-cluster address. */
async function pulled(name: string) {
  await sh(`kubectl run ${name} --image ${IN_CLUSTER}/tool:1 --image-pull-policy Always --restart Never -- sh /says
    kubectl wait pod/${name} --for jsonpath={.status.phase}=Succeeded --timeout 3m`);
  return sh(`kubectl logs ${name}`);
}

test('in the mode Proxy, a node pulls through the registry module', async () => {
  await appendFiles('library/busybox', { says: 'echo pulled' }, 'fairlead/tool:1');
  await enter('Proxy');
  expect(await pulled('proxied')).toBe('pulled\n');
});

test("the mode Local keeps what Proxy has stored, and a module installs once the docs' commands have pushed it", async () => {
  await enter('Local');
  expect(await pulled('local')).toBe('pulled\n');

  await sh(`mkdir -p ${scratch}/greeter/templates`);
  save('greeter/templates/a.yaml', configMap('greeter', { text: '"Hello"' }));
  const page = readFileSync(path.join(ROOT, 'docs/registries.md'), 'utf8');
  const [, commands] = /## Filling Local\n[^]*?```sh\n([^]*?)\n```/.exec(page)!;
  await sh(`cd ${scratch}; fairlead() { ${FAIRLEAD} "$@"; }; trap 'kill $(jobs -p) || true' EXIT\n${commands}`);
  await apply({
    ...{ apiVersion: 'deckhouse.io/v1alpha1', kind: 'ModuleSource', metadata: { name: 'local' } },
    spec: { registry: { repo: `${IN_CLUSTER}/modules` } },
  });
  await moduleConfig('greeter', { enabled: true });
  await expect.poll(() => get('configmap/greeter')).toMatchObject({ data: { text: 'Hello' } });
});
