/** A cluster with the platform's controller on its hub, and a folder of modules that a test fills. */
import { chmodSync, cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFailed } from 'vitest';
import { releaseProgram } from '../../scripts/setup/helm.js';
import { startCluster } from './cluster.ts';
import { ROOT, type Host } from './host.ts';
import { need, type Process } from './process.ts';

export const DECKHOUSE = '/apis/deckhouse.io/v1alpha1';
export const ADMISSION = '--admission-url https://192.0.2.1:4223';

/** The system's Python has PyYAML, which one from a version manager may lack. */
export function platformPath() {
  need('jq', 'jq');
  need('/usr/bin/python3', 'python3-yaml');
  return [path.dirname(releaseProgram('helm')), '/usr/bin', process.env.PATH].join(':');
}

export type Files = Record<string, string | object>;

/** A template of one ConfigMap in the namespace `default`. Each value is a Helm expression. */
export function configMap(name: string, data: Record<string, string> = {}) {
  const lines = Object.entries(data).map(([key, expression]) => `  ${key}: {{ ${expression} | toString | quote }}`);
  return `apiVersion: v1\nkind: ConfigMap\nmetadata: { name: ${name}, namespace: default }\ndata:\n${lines.join('\n')}\n`;
}

export function shellHook(config: object, body: string) {
  const printed = JSON.stringify({ configVersion: 'v1', ...config });
  return `#!/bin/bash\nset -e\nif [ "$1" = --config ]; then cat <<'END'\n${printed}\nEND\nexit; fi\n${body}\n`;
}

/** A file that starts with `#!` is executable. */
export function writeFiles(host: Host, dir: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const file = host.write(path.join(dir, name), content);
    if (typeof content === 'string' && content.startsWith('#!')) chmodSync(file, 0o755);
  }
  return path.join(host.dir, dir);
}

export async function platformCluster() {
  const cluster = await startCluster();
  const { hub, request } = cluster;
  const modulesDir = path.join(hub.dir, 'modules');
  const env = { KUBECONFIG: cluster.kubeconfig, MODULES_DIR: modulesDir, PATH: platformPath() };
  const daemons: Process[] = [];
  mkdirSync(modulesDir);
  onTestFailed(() =>
    console.error(
      daemons.map(({ stderr }) => stderr.replace(/.*cannot watch.*aborted\n/g, '').slice(-6000)).join('\n'),
    ),
  );

  async function get(url: string) {
    const { status, body } = await request('GET', url);
    return status === 200 ? body : undefined;
  }
  async function send(method: string, url: string, body?: object) {
    const answer = await request(method, url, body);
    expect(answer.status, answer.body.message).toBeLessThan(300);
    return answer.body;
  }
  function daemon(args: string, more: Record<string, string> = {}, host = hub) {
    daemons.push(host.startFairlead(`${args} --log-format text`, { env: { ...env, ...more } }));
    return daemons.at(-1)!;
  }
  const module = (name: string) => get(`${DECKHOUSE}/modules/${name}`);
  const condition = async (name: string, type = 'IsReady') =>
    (await module(name))?.status?.conditions.find((each) => each.type === type);
  /** Gives kubectl's result, with the API server's warnings. */
  const tryConfig = (name: string, spec: object, annotations = {}) =>
    cluster.kubectl(
      'apply -f -',
      JSON.stringify({
        apiVersion: 'deckhouse.io/v1alpha1',
        kind: 'ModuleConfig',
        metadata: { name, annotations },
        spec,
      }),
    );

  return {
    ...cluster,
    ...{ env, modulesDir, get, send, daemon, module, condition, tryConfig },

    /** It is on by default, unless its files say otherwise. */
    addModule(folder: string, files: Files) {
      const key = folder.replace(/^\d+-/, '').replace(/-(.)/g, (_, letter) => letter.toUpperCase());
      return writeFiles(hub, `modules/${folder}`, { 'values.yaml': `${key}Enabled: true\n`, ...files });
    },

    addExample: () => cpSync(path.join(ROOT, 'examples/modules'), modulesDir, { recursive: true }),

    async startPlatform(flags = '', more: Record<string, string> = {}, host = hub) {
      const started = daemon(`controller --controllers platform ${flags}`.trim(), more, host);
      await started.printed(/leading|standing by/);
      return started;
    },

    async configure(name: string, spec: object, annotations = {}) {
      const url = `${DECKHOUSE}/moduleconfigs`;
      const resourceVersion = (await get(`${url}/${name}`))?.metadata.resourceVersion;
      const metadata = { name, annotations };
      if (!resourceVersion)
        return send('POST', url, { apiVersion: 'deckhouse.io/v1alpha1', kind: 'ModuleConfig', metadata, spec });
      const operations = [
        { op: 'add', path: '/spec', value: spec },
        { op: 'add', path: '/metadata/annotations', value: annotations },
      ];
      const answer = await request('PATCH', `${url}/${name}`, operations, 'application/json-patch+json');
      expect(answer.status, answer.body.message).toBe(200);
    },

    configMessage: async (name: string) => (await get(`${DECKHOUSE}/moduleconfigs/${name}`))?.status?.message ?? '',
    data: async (name: string, namespace = 'default') =>
      (await get(`/api/v1/namespaces/${namespace}/configmaps/${name}`))?.data,
    isReady: (name: string) => expect.poll(() => condition(name)).toMatchObject({ status: 'True' }),
    fairlead: (args: string) => hub.fairlead(args, { env }),
    helm: (args: string) => hub.run(['helm', '--namespace=d8-system', ...args.split(' ')], { env }),

    /** Such as `1 superseded`, oldest first. */
    async revisions(name: string) {
      const { items } = await get(`/api/v1/namespaces/d8-system/secrets?labelSelector=owner=helm,name=${name}`);
      return items.map(({ metadata: { labels } }) => `${labels.version} ${labels.status}`).sort();
    },

    /** The lines that hooks have appended to a file in the hub's folder. */
    lines(name: string) {
      const file = path.join(hub.dir, name);
      return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
    },

    async page(url: string, token?: string, host = hub) {
      const headers = token ? ['-H', `Authorization: Bearer ${token}`] : [];
      const { stdout } = await host.run(['curl', '-sk', '--noproxy', '*', '-w', '%{http_code}', ...headers, url]);
      return { status: Number(stdout.slice(-3)), body: stdout.slice(0, -3) };
    },
  };
}
