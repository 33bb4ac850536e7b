/** A real registry on a platform cluster's hub, and ways to fill it. */
import { createServer, type RequestListener } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import path from 'node:path';
import { expect } from 'vitest';
import { releaseProgram } from '../../scripts/setup/helm.js';
import { configMap, DECKHOUSE, platformCluster, writeFiles, type Files } from './platform.ts';
import { need } from './process.ts';
import { Sockets } from './sockets.ts';

export const REGISTRY = '192.0.2.1:5000';

export async function registryCluster() {
  need('docker-registry', 'docker-registry');
  const lab = await platformCluster();
  const { hub, send } = lab;
  const [sockets, storage] = [new Sockets(hub), path.join(hub.dir, 'registry')];
  const config = hub.write('registry.yaml', {
    version: '0.1',
    storage: { filesystem: { rootdirectory: storage } },
    http: { addr: REGISTRY, relativeurls: true },
  });
  let folders = 0;
  const folderOf = (files: Files) => writeFiles(hub, `pushed/${folders++}`, files);

  async function crane(args: string, env = {}) {
    const result = await hub.run([releaseProgram('crane'), ...args.split(' ')], { env: { ...env, no_proxy: '*' } });
    expect(result.status, result.stderr).toBe(0);
    return result.stdout.trim();
  }
  /** Makes an image of a tar with crane, which owes nothing to Fairlead's own pushing. */
  const pushTar = (image: string, tar: string) =>
    crane(`append --insecure --oci-empty-base -f ${tar} -t ${REGISTRY}/${image}`);
  const url = (kind: string, name = '') =>
    `${/Policy|Override/.test(kind) ? '/apis/deckhouse.io/v1alpha2' : DECKHOUSE}/${kind.toLowerCase().replace(/y$/, 'ie')}s/${name}`.replace(
      /\/$/,
      '',
    );

  async function startRegistry() {
    const started = hub.start(['docker-registry', 'serve', config]);
    await started.printed('listening on');
    return started;
  }

  return {
    ...lab,
    ...{ sockets, crane, pushTar, folderOf, startRegistry, url },
    registry: await startRegistry(),
    blobFile: (digest: string) =>
      path.join(storage, 'docker/registry/v2/blobs/sha256', digest.slice(7, 9), digest.slice(7), 'data'),

    async pushFiles(image: string, files: Files, label?: string) {
      const dir = folderOf(files);
      await hub.sh(`tar -C ${dir} -cf ${dir}.tar .`);
      await pushTar(image, `${dir}.tar`);
      if (label) await crane(`mutate --insecure ${REGISTRY}/${image} --label app.kubernetes.io/name=${label}`);
    },

    /** Its ConfigMap, of its own name, has its version. */
    async pushModule(
      name: string,
      version: string,
      flags = '--channel stable',
      files: Files = {},
      repo = `http://${REGISTRY}/modules`,
    ) {
      const dir = folderOf({
        'module.yaml': { name },
        'templates/a.yaml': configMap(name, { version: `"${version}"` }),
        ...files,
      });
      expect(await lab.fairlead(`module push ${dir} ${repo} ${version} ${flags}`.trim())).toMatchObject({
        status: 0,
        stderr: '',
      });
    },

    create: (kind: string, name: string, spec: object, more = {}) =>
      send('POST', url(kind), {
        apiVersion: url(kind).split('/').slice(2, 4).join('/'),
        kind,
        metadata: { name },
        spec,
        ...more,
      }),
    read: (kind: string, name: string) => lab.get(url(kind, name)),
    change: (kind: string, name: string, patch: object) => send('PATCH', url(kind, name), patch),
    annotate: (kind: string, name: string, annotations: object) =>
      send('PATCH', url(kind, name), { metadata: { annotations } }),
    remove: (kind: string, name: string) => send('DELETE', url(kind, name)),

    /** Each object's phase, by its name. */
    phases: async (kind: string) =>
      Object.fromEntries(
        (await lab.get(url(kind))).items.map(({ metadata, status }) => [metadata.name, status?.phase]),
      ),
    says: (kind: string, name: string, pattern: RegExp) =>
      expect.poll(async () => (await lab.get(url(kind, name)))?.status?.message ?? '').toMatch(pattern),

    /** A server on the hub, whose code is in the test. */
    async serve(port: number, listener: RequestListener, tls?: { cert: string; key: string }) {
      const server = tls ? createSecureServer(tls, listener) : createServer(listener);
      (await sockets.listen({ host: '192.0.2.1', port })).on('connection', (socket) =>
        server.emit('connection', socket),
      );
    },
  };
}

/** A window that is open now, or one that opens in two hours. */
export function windowAt(hours: number) {
  const time = (offset: number) => new Date(Date.now() + offset * 3_600_000).toISOString().slice(11, 16);
  return { from: time(hours - 0.5), to: time(hours + 0.5) };
}
