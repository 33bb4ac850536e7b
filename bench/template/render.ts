// render TEMPLATE STATE RENDERS: prints each render's milliseconds and the last one's files, as render.go does.
import { readFileSync } from 'node:fs';
import { Renderer } from '../../src/router/template/renderer.ts';

const [template, stateFile, renders] = process.argv.slice(2);
const renderer = Renderer.read(template, { env: process.env });
const times = [];
let files: [string, Buffer][] = [];
while (times.length < Number(renders)) {
  // Read anew, so that the renderer has seen none of the routes.
  const { aliases, units, ...globals } = JSON.parse(readFileSync(stateFile, 'utf8'));
  const data = { ...globals, aliases: new Map(Object.entries(aliases)), units: new Map(Object.entries(units)) };
  const start = performance.now();
  files = Array.from(renderer.render(data).files, ([name, text]) => [name, Buffer.from(text)]);
  times.push(performance.now() - start);
}
console.log(JSON.stringify({ times, files: Object.fromEntries(files.map(([name, bytes]) => [name, String(bytes)])) }));
