/** One Helm release, brought in line with a chart and its values. */
import { mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import { keyOf } from '../../kube/kind.ts';
import type { Cluster } from '../hooks/watch.ts';
import { checksum, type JsonObject } from '../json.ts';
import type { Chart } from './chart.ts';
import { objectsOf, partsOf, type Healer, type Part } from './healer.ts';
import type { Helm, ReleaseName } from './helm.ts';
import { manifestOf, recover, revisionsOf, type Revision } from './revisions.ts';

export interface HelmServices extends Cluster {
  readonly helm: Helm;
  readonly healer: Healer;
  readonly workDir: string;
  readonly kubernetesVersion: () => string;
}

export class Release {
  readonly #services: HelmServices;
  readonly #name: ReleaseName;
  readonly #stage: (dir: string) => Promise<Chart>;
  readonly #onMissing: () => void;
  readonly #check: ((manifest: string) => Promise<void>) | undefined;
  #staging: Promise<Chart> | undefined;
  #dir: string | undefined;
  /** A chart that makes random values renders differently each time, so equal inputs are not rendered again. */
  #rendered: { readonly inputs: string; readonly checksum: string } | undefined;

  /** `stage` copies the chart to a folder. `check` may refuse a render. */
  constructor(
    services: HelmServices,
    name: ReleaseName,
    stage: (dir: string) => Promise<Chart>,
    onMissing: () => void,
    check?: (manifest: string) => Promise<void>,
  ) {
    this.#services = services;
    this.#name = name;
    this.#stage = stage;
    this.#onMissing = onMissing;
    this.#check = check;
  }

  async exists(signal: AbortSignal): Promise<boolean> {
    return (await revisionsOf(this.#services.client, this.#name, signal))[0]?.checksum !== undefined;
  }

  async render(values: JsonObject, signal: AbortSignal): Promise<string> {
    const chart = await this.#chart();
    return this.#services.helm.render(this.#name, chart, values, await this.#capabilities(chart), signal);
  }

  /** Upgrades only if the render has changed, the release is not deployed, or one of its objects is missing. Gives those. */
  async converge(values: JsonObject, signal: AbortSignal): Promise<Part[]> {
    const { client, helm, healer, log } = this.#services;
    const name = this.#name;
    const chart = await this.#chart();
    const [before, wanted] = await Promise.all([
      revisionsOf(client, name, signal),
      this.#checksum(chart, values, signal),
    ]);
    const reason = await this.#whyUpgrade(before[0], wanted, signal);
    if (reason) {
      log.info({ module: name.name }, `${name.name}: running Helm, because ${reason}`);
      healer.forget(name);
      await recover(client, before, signal);
      await helm.upgrade(name, chart, values, wanted, signal);
    }
    const [revision] = reason ? await revisionsOf(client, name, signal) : before;
    if (!revision) throw new Error(`the release ${keyOf(name)} was removed meanwhile`);
    await this.#sweep(before, objectsOf(name, reason ? manifestOf(revision) : ''), signal);
    const parts = partsOf(name, manifestOf(revision));
    healer.guard(name, parts, this.#onMissing);
    return parts;
  }

  async uninstall(signal: AbortSignal): Promise<void> {
    this.stopHealing();
    const before = await revisionsOf(this.#services.client, this.#name, signal);
    await this.#services.helm.uninstall(this.#name, signal);
    await this.#sweep(before, [], signal);
  }

  stopHealing(): void {
    this.#services.healer.forget(this.#name);
  }

  /** The release stays. */
  async close(): Promise<void> {
    this.stopHealing();
    if (this.#dir) await rm(this.#dir, { recursive: true, force: true });
  }

  /** Helm goes by one earlier revision. After a failure, the objects of others are there too. */
  async #sweep(before: readonly Revision[], wanted: readonly Part[], signal: AbortSignal): Promise<void> {
    const { client, discovery } = this.#services;
    const idOf = (part: Part): string => `${part.kind} ${keyOf(part)}`;
    const [name, kept] = [this.#name, new Set(wanted.map(idOf))];
    const doubtful = before[0]?.status === 'deployed' ? [] : before.filter(({ status }) => status !== 'superseded');
    for (const part of doubtful
      .flatMap((each) => objectsOf(name, manifestOf(each)))
      .filter((each) => !kept.has(idOf(each)))) {
      const kind = await discovery.find(part.kind, part.apiVersion);
      const { uid, annotations = {} } = (kind && (await client.get(kind, part, signal)))?.metadata ?? {};
      const owner = keyOf({
        name: annotations['meta.helm.sh/release-name'] ?? '',
        namespace: annotations['meta.helm.sh/release-namespace'],
      });
      if (kind && owner === keyOf(name) && annotations['helm.sh/resource-policy'] !== 'keep')
        await client.delete(kind, part, { uid, propagationPolicy: 'Background' }, signal);
    }
  }

  #chart(): Promise<Chart> {
    const stage = async (): Promise<Chart> =>
      this.#stage((this.#dir ??= await mkdtemp(path.join(this.#services.workDir, 'chart-'))));
    return (this.#staging ??= stage().catch((error: unknown) => {
      this.#staging = undefined;
      throw error;
    }));
  }

  async #capabilities({ usesCapabilities, usesLookup }: Chart): Promise<Parameters<Helm['render']>[3]> {
    const { discovery, kubernetesVersion } = this.#services;
    if (usesCapabilities) await discovery.refresh();
    const kinds = usesCapabilities ? discovery.kinds : [];
    const apiVersions = [...new Set(kinds.flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]))];
    return { kubernetesVersion: kubernetesVersion(), apiVersions: apiVersions.sort(), withCluster: usesLookup };
  }

  async #checksum(chart: Chart, values: JsonObject, signal: AbortSignal): Promise<string> {
    const capabilities = await this.#capabilities(chart);
    const inputs = checksum([values, capabilities]);
    if (chart.usesLookup || this.#rendered?.inputs !== inputs) {
      const manifest = await this.#services.helm.render(this.#name, chart, values, capabilities, signal);
      await this.#check?.(manifest);
      this.#rendered = { inputs, checksum: checksum(manifest) };
    }
    return this.#rendered.checksum;
  }

  async #whyUpgrade(revision: Revision | undefined, wanted: string, signal: AbortSignal): Promise<string | undefined> {
    if (!revision) return 'it has no release';
    if (revision.status !== 'deployed') return `its release is ${revision.status}`;
    if (revision.checksum !== wanted) return 'its render has changed';
    const [gone] = await this.#services.healer.missing(partsOf(this.#name, manifestOf(revision)), signal);
    return gone && `its ${gone.kind} ${gone.name} is missing`;
  }
}
