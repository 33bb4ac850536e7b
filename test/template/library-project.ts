/** Makes a host's folder a project that has the built package installed. */
import { copyFileSync, mkdirSync, realpathSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { BINARY, ROOT, type Host } from '../lab/host.ts';

export function installLibrary(host: Host) {
  const installed = path.join(host.dir, 'node_modules/fairlead');
  mkdirSync(installed, { recursive: true });
  copyFileSync(path.join(ROOT, 'package.json'), path.join(installed, 'package.json'));
  symlinkSync(path.dirname(realpathSync(BINARY)), path.join(installed, 'dist'));
  host.write('package.json', { type: 'module' });
}

/** An Endpoints object with a subset for each pod. Its name is `name` or `namespace/name`. */
export function endpoints(id: string, ...pods: { address: string; port: number; protocol?: string }[]) {
  const [name, namespace] = id.split('/').reverse();
  const subsets = pods.map(({ address, port, protocol }) => ({
    addresses: [{ ip: address }],
    ports: [{ name: 'http', port, protocol }],
  }));
  return { apiVersion: 'v1', kind: 'Endpoints', metadata: { name: name!, namespace }, subsets };
}
