/** Which modules may start, and which may be removed, given how far the others are. Pure. */
import { dependenciesOf, type Described } from '../modules/enabling.ts';
import type { Progress } from './runner.ts';

export interface Standing {
  readonly name: string;
  readonly folder: Described;
  readonly isOn: boolean;
  readonly progress: Progress;
}

/** A module waits this long for one that merely goes before it. For one that it needs, it waits for good. */
export const COURTESY_MS = 15_000;

function isBusy({ progress: { error, since } }: Standing, now: number): boolean {
  return error === undefined && now - since < COURTESY_MS;
}

function goesBefore({ folder: a }: Standing, { folder: b }: Standing): boolean {
  return !!a.definition.critical && (!b.definition.critical || a.weight < b.weight);
}

/** What the module waits for, in words. */
export function startBlocker(module: Standing, all: readonly Standing[], now: number): string | undefined {
  const { exclusiveGroup } = module.folder.definition;
  const needed = dependenciesOf(module.folder);
  for (const other of all) {
    const { name, folder, isOn, progress } = other;
    if (name === module.name) continue;
    if (!isOn) {
      const isRival = exclusiveGroup && folder.definition.exclusiveGroup === exclusiveGroup;
      if (isRival || isBusy(other, now)) return `waiting for ${name} to be removed`;
    } else if (needed.includes(name) && !progress.hasRun) return `waiting for ${name}, which it needs`;
    else if (progress.step === 'crds' && isBusy(other, now)) return `waiting for the CRDs of ${name}`;
    // One that itself waits may be waiting for this one.
    else if (progress.step === 'running' && !progress.hasRun && goesBefore(other, module) && isBusy(other, now))
      return `waiting for ${name}, which is critical`;
  }
  return undefined;
}

/** Those that need it go first. */
export function removalBlocker({ name }: Standing, all: readonly Standing[], now: number): string | undefined {
  const first = all.find(
    (other) => other.progress.step === 'removing' && dependenciesOf(other.folder).includes(name) && isBusy(other, now),
  );
  return first && `waiting for ${first.name} to be removed`;
}
