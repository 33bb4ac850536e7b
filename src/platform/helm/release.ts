/** One Helm release, brought in line with a chart and its values. */
import { mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import { keyOf } from '../../kube/kind.ts';
import type { Cluster } from '../hooks/watch.ts';
import { checksum, type JsonObject } from '../json.ts';
import { stageChart, type Chart } from './chart.ts';
import { partsOf, type Healer } from './healer.ts';
import type { Helm, ReleaseName } from './helm.ts';
import { isStuck, manifestOf, markFailed, newestRevision, type Revision } from './revisions.ts';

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
  #staging: Promise<Chart> | undefined;
  #dir: string | undefined;
  /** A chart that makes random values renders differently each time, so equal inputs are not rendered again. */
  #rendered: { readonly inputs: string; readonly checksum: string } | undefined;

  constructor(services: HelmServices, name: ReleaseName, source: string, onMissing: () => void, stage = stageChart) {
    this.#services = services;
    this.#name = name;
    this.#stage = (dir) => stage({ name: name.name, dir: source }, dir);
    this.#onMissing = onMissing;
  }

  async exists(signal: AbortSignal): Promise<boolean> {
    return (await newestRevision(this.#services.client, this.#name, signal))?.checksum !== undefined;
  }

  async render(values: JsonObject, signal: AbortSignal): Promise<string> {
    const chart = await this.#chart();
    return this.#services.helm.render(this.#name, chart, values, await this.#capabilities(chart), signal);
  }

  /** Upgrades only if the render has changed, the release is not deployed, or one of its objects is missing. */
  async converge(values: JsonObject, signal: AbortSignal): Promise<void> {
    const { client, helm, healer, log } = this.#services;
    const name = this.#name;
    const chart = await this.#chart();
    const [before, wanted] = await Promise.all([
      newestRevision(client, name, signal),
      this.#checksum(chart, values, signal),
    ]);
    const reason = await this.#whyUpgrade(before, wanted, signal);
    if (reason) {
      log.info({ module: name.name }, `${name.name}: running Helm, because ${reason}`);
      healer.forget(name);
      if (before && isStuck(before)) await markFailed(client, before, signal);
      await helm.upgrade(name, chart, values, wanted, signal);
    }
    const revision = reason ? await newestRevision(client, name, signal) : before;
    if (!revision) throw new Error(`the release ${keyOf(name)} was removed meanwhile`);
    healer.guard(name, partsOf(name, manifestOf(revision)), this.#onMissing);
  }

  async uninstall(signal: AbortSignal): Promise<void> {
    this.stopHealing();
    await this.#services.helm.uninstall(this.#name, signal);
  }

  stopHealing(): void {
    this.#services.healer.forget(this.#name);
  }

  /** The release stays. */
  async close(): Promise<void> {
    this.stopHealing();
    if (this.#dir) await rm(this.#dir, { recursive: true, force: true });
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
