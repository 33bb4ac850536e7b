/** Runs Helm 4. Values reach it on its standard input, and never lie in a file. */
import { availableParallelism } from 'node:os';
import path from 'node:path';
import { Slots } from '../../kube/slots.ts';
import type { JsonObject } from '../json.ts';
import { checkEnded, runProgram } from '../program.ts';
import type { Chart } from './chart.ts';

export const CHECKSUM_LABEL = 'moduleChecksum';

export interface ReleaseName {
  readonly name: string;
  readonly namespace: string;
  /** It takes over no object that is there already. */
  readonly isConfined?: boolean;
}

export interface Capabilities {
  readonly kubernetesVersion?: string;
  readonly apiVersions?: readonly string[];
}

const TIMEOUT_MINUTES = 20;
const MAX_MANIFEST_BYTES = 64 * 1024 * 1024;
/** A run that takes longer is waiting, as for a Job, and no longer keeps others from the processor. */
const BUSY_MS = 3000;
const INHERITED = /^(PATH|HOME|KUBECONFIG|KUBERNETES_SERVICE_(HOST|PORT))$/;

/** Helm's errors go into a status, and the API server's quote the value at fault, or a whole object. */
export function withoutValues(said: string): string {
  return said
    .replace(/^level=.*\n?/gm, '')
    .replace(/(Invalid value: )(?:"(?:[^"\\]|\\.)*"|.*?(?=: ))/g, '$1…')
    .replace(/&?value\.\w+\{.*?\}|(?<=error found in #\d+ byte of ).*/g, '…');
}

export class Helm {
  readonly #env: NodeJS.ProcessEnv;
  readonly #slots = new Slots(Math.min(availableParallelism() + 1, 8));

  constructor(workDir: string, env: NodeJS.ProcessEnv) {
    const homes = ['HELM_CACHE_HOME', 'HELM_CONFIG_HOME', 'HELM_DATA_HOME', 'KUBECACHEDIR'];
    this.#env = Object.fromEntries([
      ...Object.entries(env).filter(([name]) => INHERITED.test(name)),
      ...homes.map((name) => [name, path.join(workDir, 'helm')] as const),
    ]);
  }

  /** With `withCluster`, the chart's `lookup` finds objects. */
  render(
    release: ReleaseName,
    chart: Chart,
    values: JsonObject,
    { kubernetesVersion, apiVersions = [], withCluster }: Capabilities & { readonly withCluster?: boolean },
    signal: AbortSignal,
  ): Promise<string> {
    const flags = [
      ...(withCluster ? ['--dry-run=server', '--is-upgrade', '--take-ownership'] : []),
      ...(kubernetesVersion ? [`--kube-version=${kubernetesVersion}`] : []),
      ...apiVersions.map((each) => `--api-versions=${each}`),
    ];
    return this.#run('template', release, [chart.dir, '--skip-crds', '--values=-', ...flags], values, signal);
  }

  async upgrade(
    release: ReleaseName,
    chart: Chart,
    values: JsonObject,
    checksum: string,
    signal: AbortSignal,
  ): Promise<void> {
    const flags = [
      '--install',
      '--skip-crds',
      // Published charts are made for Helm 3, and server-side apply refuses some, as for a variable that is set twice.
      '--server-side=false',
      ...(release.isConfined ? [] : ['--take-ownership']),
      '--history-max=3',
      '--values=-',
    ];
    const labelled = [`--labels=${CHECKSUM_LABEL}=${checksum}`, `--timeout=${TIMEOUT_MINUTES}m`];
    await this.#run('upgrade', release, [chart.dir, ...flags, ...labelled], values, signal);
  }

  async uninstall(release: ReleaseName, signal: AbortSignal): Promise<void> {
    await this.#run('uninstall', release, ['--ignore-not-found', `--timeout=${TIMEOUT_MINUTES}m`], {}, signal);
  }

  async #run(
    verb: string,
    release: ReleaseName,
    args: readonly string[],
    values: JsonObject,
    signal: AbortSignal,
  ): Promise<string> {
    await this.#slots.take(signal);
    let isHeld = true;
    const giveBack = (): void => {
      if (isHeld) this.#slots.release();
      isHeld = false;
    };
    const timer = setTimeout(giveBack, BUSY_MS);
    const program = {
      title: `helm ${verb}`,
      command: ['helm', verb, release.name, `--namespace=${release.namespace}`, ...args],
      env: this.#env,
      input: JSON.stringify(values),
      timeoutMs: (TIMEOUT_MINUTES + 1) * 60_000,
      maxOutputBytes: MAX_MANIFEST_BYTES,
    };
    const ended = await runProgram(program, signal).finally(() => {
      clearTimeout(timer);
      giveBack();
    });
    checkEnded(program.title, { ...ended, stderr: withoutValues(ended.stderr) });
    return ended.stdout;
  }
}
