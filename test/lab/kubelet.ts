/** A stand-in for the kubelet: it runs a Deployment's containers as processes on a host, with its volumes as folders. */
import { chmodSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { BINARY, type Host } from './host.ts';
import type { OperatorCluster } from './operator-cluster.ts';

export interface Place {
  host: Host;
  node: string;
  address: string;
}

/** `$(NAME)` is an earlier variable, and `$$` a dollar sign. */
function expand(text: string, env: Record<string, string>) {
  return text.replace(/\$\$|\$\((\w+)\)/g, (all, name) => (name ? (env[name] ?? all) : '$'));
}

export async function runPod(cluster: OperatorCluster, deployment: string, { host, node, address }: Place) {
  const { metadata, spec } = (await cluster.get('Deployment', deployment)).spec.template;
  const KUBECONFIG = await cluster.kubeconfigFor('openshift-ingress', spec.serviceAccountName);
  const folderOf = (volume: string) => path.join(host.dir, deployment, volume);
  const fields = { 'status.podIP': address, 'spec.nodeName': node, 'metadata.uid': `uid-of-${deployment}` };

  /** As the kubelet does now and then. */
  async function syncVolumes() {
    for (const { name, secret, configMap } of spec.volumes) {
      mkdirSync(folderOf(name), { recursive: true });
      const files = secret
        ? (await cluster.get('Secret', secret.secretName)).data
        : configMap
          ? (await cluster.get('ConfigMap', configMap.name)).binaryData
          : {};
      for (const [file, bytes] of Object.entries<string>(files))
        host.write(path.join(deployment, name, file), atob(bytes));
    }
  }
  await syncVolumes();
  // A router that is root runs HAProxy as another user, which must reach the shared folders.
  chmodSync(host.dir, 0o711);

  function start(container) {
    const mounts = container.volumeMounts.toSorted((a, b) => b.mountPath.length - a.mountPath.length);
    const mountPaths = new RegExp(`(?:${mounts.map(({ mountPath }) => mountPath).join('|')})(?=/|$)`, 'g');
    const onHost = (text: string) =>
      text.replace(mountPaths, (found) => folderOf(mounts.find(({ mountPath }) => mountPath === found).name));
    const env: Record<string, string> = {};
    for (const { name, value, valueFrom } of container.env) {
      env[name] = valueFrom ? fields[valueFrom.fieldRef.fieldPath] : onHost(expand(value, env));
    }
    const words = [...container.command, ...(container.args ?? [])].map((word) => onHost(expand(word, env)));
    // What comes before the program only hands it a capability, which it has here.
    const at = words.indexOf('fairlead');
    const command = at < 0 ? words : [process.execPath, BINARY, ...words.slice(at + 1)];
    const started = host.start(command, {
      env: { KUBECONFIG, FAIRLEAD_STATE_DIR: onHost('/var/lib/fairlead'), ...env },
    });
    return Object.assign(started, { preStop: () => host.run(container.lifecycle.preStop.exec.command, { env }) });
  }
  const [router, logs] = spec.containers.map(start);
  await router.printed('ready: ');

  const name = `${deployment}-${node}`;
  await cluster.create('Pod', { metadata: { ...metadata, name }, spec: { ...spec, nodeName: node } });
  const status = { phase: 'Running', podIP: address, conditions: [{ type: 'Ready', status: 'True' }] };
  await cluster.patch('Pod', `${name}/status`, { status });
  return { name, router, logs, syncVolumes, container: spec.containers[0] };
}
