/** Prometheus's text format. It is written here, since prom-client keeps an object for each of a million series. */
import type { Steps } from '../../reconcile/steps.ts';
import { isCounter } from './families.ts';

const LINES_PER_STEP = 4000;

export type Sample = readonly [labels: string, value: number | undefined];

export function label(name: string, value: string): string {
  return `${name}="${value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
}

/** Pauses after each few thousand items. */
export function* paced<T>(items: Iterable<T>, visit: (item: T) => void): Steps<void> {
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % LINES_PER_STEP === 0) yield;
  }
}

export class Exposition {
  readonly chunks: Buffer[] = [];

  /** A sample with no value is left out, and so is a family with no samples. */
  *add(name: string, help: string, samples: Iterable<Sample>, counter = isCounter(name)): Steps<void> {
    let head = `# HELP ${name} ${help}\n# TYPE ${name} ${counter ? 'counter' : 'gauge'}\n`;
    let [text, count] = ['', 0];
    const flush = (): void => {
      if (text === '') return;
      this.chunks.push(Buffer.from(head + text));
      head = text = '';
    };
    for (const [labels, value] of samples) {
      if (value !== undefined && !Number.isNaN(value)) text += `${name}${labels && `{${labels}}`} ${value}\n`;
      if (++count % LINES_PER_STEP > 0) continue;
      flush();
      yield;
    }
    flush();
  }
}
