/** The built-in global hook `detect-cni-migration`: while a migration is under way, it runs the manager and the agents. */
import { Informer } from '../../kube/informer.ts';
import { NODES } from '../../kube/kinds.ts';
import { listAll } from '../../kube/list-watch.ts';
import type { WorkQueue } from '../../reconcile/queue.ts';
import type { Cluster } from '../hooks/watch.ts';
import { checksum, type JsonObject } from '../json.ts';
import { FIELD_MANAGER } from '../kinds.ts';
import { loop, runAll } from '../loop.ts';
import { activeOf, ENDPOINT_SLICES, MIGRATIONS, type Migration } from './kinds.ts';
import { CONTROL_PLANE, workloadsOf, type Setting } from './workloads.ts';

export const DETECTION_HOOK = 'detect-cni-migration';
const REPAIR_MS = 30_000;

export class MigrationDetector {
  readonly informer: Informer<Migration>;
  readonly #cluster: Cluster;
  readonly #images: () => Pick<Setting, 'image' | 'pullSecrets'>;
  readonly #work: WorkQueue<string>;
  /** The last that was seen under way. Its objects are owned by it, and are deleted here once it is over. */
  #last: Migration | undefined;

  constructor(cluster: Cluster, images: () => Pick<Setting, 'image' | 'pullSecrets'>, onChange: () => void) {
    const { client, log } = cluster;
    const gist = (each?: Migration): string =>
      checksum([each?.metadata.uid, each?.status?.currentCNI, each && activeOf([each])?.metadata.name]);
    this.#cluster = cluster;
    this.#images = images;
    this.#work = loop(log, 'run the hook', (_, signal) => this.#reconcile(signal));
    this.informer = new Informer(client, MIGRATIONS, {
      log,
      onChange: (now, before) => {
        if (gist(now) === gist(before)) return;
        this.#last = now ?? before;
        this.#work.add(DETECTION_HOOK);
        onChange();
      },
    });
  }

  /** Global values. */
  get facts(): JsonObject {
    const name = activeOf(this.informer.list())?.metadata.name;
    return name
      ? { internal: { cniMigrationEnabled: true, cniMigrationName: name, cniMigrationWebhooksDisable: true } }
      : {};
  }

  run(signal: AbortSignal): Promise<void> {
    return runAll([this.informer, this.#work], signal);
  }

  async #reconcile(signal: AbortSignal): Promise<number | undefined> {
    const { client, discovery } = this.#cluster;
    const active = activeOf(this.informer.list());
    const migration = active ?? this.#last;
    if (!migration) return undefined;
    const setting = {
      ...this.#images(),
      ...(active ? await this.#whereabouts(signal) : { hasControlPlaneNodes: false }),
    };
    if (active && !setting.image) throw new Error('the agents have no image: give the controller FAIRLEAD_IMAGE');
    const ownerReferences = [
      {
        apiVersion: MIGRATIONS.apiVersion,
        kind: MIGRATIONS.kind,
        name: migration.metadata.name,
        uid: migration.metadata.uid,
      },
    ];
    const workloads = workloadsOf(migration, setting);
    for (const object of active ? workloads : workloads.reverse()) {
      const kind = await discovery.find(object.kind, object.apiVersion);
      if (!kind) throw new Error(`the cluster has no kind ${object.kind}`);
      const owned = { ...object, metadata: { ...object.metadata, ownerReferences } };
      if (active) await client.apply(kind, object.metadata, owned, { fieldManager: FIELD_MANAGER }, signal);
      else if (await client.get(kind, object.metadata, signal))
        await client.delete(kind, object.metadata, { propagationPolicy: 'Background' }, signal);
    }
    return active && REPAIR_MS;
  }

  async #whereabouts(signal: AbortSignal): Promise<Omit<Setting, 'image' | 'pullSecrets'>> {
    const { client } = this.#cluster;
    const slice = await client.get(ENDPOINT_SLICES, { name: 'kubernetes', namespace: 'default' }, signal);
    const [host, port] = [slice?.endpoints?.flatMap(({ addresses }) => addresses).sort()[0], slice?.ports?.[0]?.port];
    const masters = await listAll(client, NODES, { labelSelector: `${CONTROL_PLANE}=`, metadataOnly: true }, signal);
    return { apiServer: host && port ? { host, port } : undefined, hasControlPlaneNodes: masters.length > 0 };
  }
}
