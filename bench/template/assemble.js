import { readFileSync } from 'node:fs';
import path from 'node:path';

/** A section's text, with those that it includes. `words` take the places of @1, @2 and so on. */
export function assemble(name, ...words) {
  return readFileSync(path.join(import.meta.dirname, 'sections', `${name}.tmpl`), 'utf8')
    .replace(/@(\d)/g, (mark, number) => words[number - 1] ?? mark)
    .replace(/^@include (.*)\n/gm, (_, line) => assemble(...line.split(' ')));
}
