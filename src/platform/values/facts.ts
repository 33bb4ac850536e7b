/** The lowest layer of the global values: what the cluster says of itself. */
import * as z from 'zod';
import { camelName } from '../../api/module-files.ts';
import { PLATFORM_NAMESPACE } from '../../api/module.ts';
import type { Client } from '../../kube/client.ts';
import { Informer } from '../../kube/informer.ts';
import { clusterKind, type Kind, type KubeObject } from '../../kube/kind.ts';
import { CONFIG_MAPS, NODES, SECRETS, secretText, type WithData } from '../../kube/kinds.ts';
import type { Selection } from '../../kube/list-watch.ts';
import { OutageLog } from '../../kube/outage.ts';
import { WorkQueue } from '../../reconcile/queue.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { JsonObject } from '../json.ts';
import { bare, NAMESPACES } from '../kinds.ts';

export const REGISTRY_SECRET = 'deckhouse-registry';
export const PROXY_CA_SECRET = 'kube-rbac-proxy-ca-key-pair';

export interface Own {
  readonly version: string;
  /** Empty if it is unknown. */
  readonly image: string;
}

export interface Seen {
  readonly kubernetesVersion: string;
  readonly nodes?: readonly KubeObject[];
  readonly storageClasses?: readonly KubeObject[];
  readonly ingressClasses?: readonly KubeObject[];
  readonly clusterUuid?: string;
  readonly corefile?: string;
  readonly registry?: WithData;
  readonly proxyCa?: WithData;
}

const VERSION_EVERY_MS = 300_000;
const STORAGE_CLASSES = clusterKind('storage.k8s.io/v1', 'StorageClass', bare);
const INGRESS_CLASSES = clusterKind('networking.k8s.io/v1', 'IngressClass', bare);

/** An image's name without its tag and digest. */
export function repositoryOf(image: string): string {
  return image.replace(/@.*/, '').replace(/:[^:/]*$/, '');
}

function registryOf(secret: WithData | undefined, image: string): JsonObject {
  const [host = '', ...parts] = repositoryOf(image).split('/');
  const address = secret ? secretText(secret, 'address') : host;
  const path = secret ? secretText(secret, 'path') : parts.map((part) => `/${part}`).join('');
  return {
    base: secretText(secret, 'imagesRegistry') || address + path,
    address,
    path,
    scheme: secretText(secret, 'scheme').toLowerCase() || 'https',
    CA: secretText(secret, 'ca'),
    dockercfg: secret?.data?.['.dockerconfigjson'] ?? btoa('{"auths":{}}'),
  };
}

function defaultOf(classes: readonly KubeObject[] = [], group: string): string | undefined {
  const isDefault = ({ metadata }: KubeObject): boolean =>
    metadata.annotations?.[`${group}.kubernetes.io/is-default-class`] === 'true';
  return classes
    .filter(isDefault)
    .map(({ metadata }) => metadata.name)
    .sort()[0];
}

export function globalFacts({ version, image }: Own, seen: Seen): JsonObject {
  const roles = new Map<string, number>();
  for (const { metadata } of seen.nodes ?? []) {
    const named = Object.keys(metadata.labels ?? {}).map((label) =>
      /^node-role\.kubernetes\.io\/(control-plane|master)$/.test(label)
        ? 'master'
        : /^node-role\.deckhouse\.io\/(.+)$/.exec(label)?.[1],
    );
    for (const role of new Set(named)) if (role) roles.set(camelName(role), (roles.get(camelName(role)) ?? 0) + 1);
  }
  const masters = roles.get('master') ?? 0;
  const clusterDomain = /^\s*kubernetes\s+([\w.-]*\w)/m.exec(seen.corefile ?? '')?.[1] ?? 'cluster.local';
  return {
    enabledModules: [],
    clusterIsBootstrapped: true,
    deckhouseVersion: version,
    deckhouseEdition: 'CE',
    fairlead: { image },
    modulesImages: { registry: registryOf(seen.registry, image), digests: { common: { kubeRbacProxy: '' } } },
    modules: {
      publicDomainTemplate: `%s.${clusterDomain}`,
      ingressClass: defaultOf(seen.ingressClasses, 'ingressclass') ?? 'nginx',
      https: { mode: 'CertManager', certManager: { clusterIssuerName: 'letsencrypt' } },
      placement: { customTolerationKeys: [] },
    },
    discovery: {
      d8SpecificNodeCountByRole: Object.fromEntries(roles),
      clusterMasterCount: masters,
      clusterControlPlaneIsHighlyAvailable: masters > 1,
      kubernetesVersion: seen.kubernetesVersion,
      clusterDomain,
      clusterUUID: seen.clusterUuid ?? '',
      defaultStorageClass: defaultOf(seen.storageClasses, 'storageclass') ?? '',
    },
    internal: { modules: { kubeRBACProxyCA: { cert: secretText(seen.proxyCa, 'tls.crt') } } },
  };
}

export class Facts {
  readonly synced: Promise<unknown>;
  readonly #parts: { run(signal: AbortSignal): Promise<void> }[] = [];
  readonly #own: Own;
  readonly #seen: () => Seen;

  constructor(client: Client, own: Own, log: Logger, onChange: () => void) {
    const syncs: Promise<void>[] = [];
    const watch = <T extends KubeObject>(kind: Kind<T>, selection: Selection = { metadataOnly: true }): Informer<T> => {
      const informer = new Informer(client, kind, { ...selection, log, onChange });
      this.#parts.push(informer);
      syncs.push(informer.synced);
      return informer;
    };
    const one = <T extends KubeObject>(kind: Kind<T>, name: string, namespace?: string): (() => T | undefined) => {
      const informer = watch(kind, { namespace, fieldSelector: `metadata.name=${name}` });
      return () => informer.get(name, namespace);
    };
    const [nodes, storage, ingress] = [watch(NODES), watch(STORAGE_CLASSES), watch(INGRESS_CLASSES)];
    const [dns, uuid] = [
      one(CONFIG_MAPS, 'coredns', 'kube-system'),
      one(CONFIG_MAPS, 'd8-cluster-uuid', 'kube-system'),
    ];
    const system = one(NAMESPACES, 'kube-system');
    const registry = one(SECRETS, REGISTRY_SECRET, PLATFORM_NAMESPACE);
    const proxyCa = one(SECRETS, PROXY_CA_SECRET, PLATFORM_NAMESPACE);

    let kubernetesVersion = '';
    let onVersion: () => void;
    syncs.push(new Promise((resolve) => (onVersion = resolve)));
    const outage = new OutageLog(log, "read the cluster's version");
    const versions: WorkQueue<string> = new WorkQueue({
      reconcile: async (path, signal) => {
        const answer = await client.transport.json({ method: 'GET', path, lane: 'objects', signal });
        kubernetesVersion = z
          .object({ gitVersion: z.string() })
          .parse(answer)
          .gitVersion.replace(/^v|[-+].*/g, '');
        outage.worked();
        onVersion();
        onChange();
        versions.addAfter(path, VERSION_EVERY_MS);
      },
      onError: (_, error) => outage.failed(error),
    });
    versions.add('/version');
    this.#parts.push(versions);

    this.synced = Promise.all(syncs);
    this.#own = own;
    this.#seen = () => ({
      kubernetesVersion,
      nodes: nodes.list(),
      storageClasses: storage.list(),
      ingressClasses: ingress.list(),
      clusterUuid: uuid()?.data?.['cluster-uuid'] ?? system()?.metadata.uid,
      corefile: dns()?.data?.Corefile,
      registry: registry(),
      proxyCa: proxyCa(),
    });
  }

  get values(): JsonObject {
    return globalFacts(this.#own, this.#seen());
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#parts.map((part) => part.run(signal)));
  }
}
