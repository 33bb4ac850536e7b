/** Finds the cluster: KUBECONFIG, else the pod's service account, else ~/.kube/config. */
import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import path from 'node:path';
import type { ConnectionOptions } from 'node:tls';
import { fromUser, type Credentials } from './credentials.ts';
import { fromKubeconfig } from './kubeconfig.ts';

export interface ClusterAccess {
  readonly server: URL;
  readonly namespace: string | undefined;
  /** Asked for at each connection, since the authority's file rotates too. */
  readonly trust: () => Pick<ConnectionOptions, 'ca' | 'servername' | 'rejectUnauthorized'>;
  readonly credentials: Credentials;
}

export class NoCluster extends Error {}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function fromServiceAccount(host: string, port: string, folder: string): ClusterAccess {
  const tokenFile = path.join(folder, 'token');
  if (!existsSync(tokenFile)) {
    throw new Error(`this pod has no token in ${folder}: set automountServiceAccountToken to true, or set KUBECONFIG`);
  }
  return {
    server: new URL(`https://${isIPv6(host) ? `[${host}]` : host}:${port}`),
    namespace: readFileSync(path.join(folder, 'namespace'), 'utf8').trim(),
    trust: () => ({ ca: readFileSync(path.join(folder, 'ca.crt')) }),
    credentials: fromUser({ tokenFile }),
  };
}

/** A context is a kubeconfig's, so asking for one passes over the service account. */
export function findCluster(env: NodeJS.ProcessEnv, serviceAccount = SERVICE_ACCOUNT, context?: string): ClusterAccess {
  if (env.KUBECONFIG) return fromKubeconfig(env.KUBECONFIG.split(':').filter(Boolean), env, context);
  if (env.KUBERNETES_SERVICE_HOST && context === undefined) {
    return fromServiceAccount(env.KUBERNETES_SERVICE_HOST, env.KUBERNETES_SERVICE_PORT || '443', serviceAccount);
  }
  const file = path.join(env.HOME || homedir(), '.kube/config');
  if (existsSync(file) || context !== undefined) return fromKubeconfig([file], env, context);
  throw new NoCluster(`found no cluster: KUBECONFIG is not set, this is not a pod, and ${file} does not exist`);
}
