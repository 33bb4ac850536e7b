// The licence notices that must ship with the packages in the bundle.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './checkout.js';

function noticeOf(folder) {
  const read = (file) => readFileSync(path.resolve(ROOT, folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const files = readdirSync(path.resolve(ROOT, folder)).filter((file) => /^(licen[cs]e|copying|notice)/i.test(file));
  if (files.length === 0) throw new Error(`${name} is bundled, but has no licence file to ship with it`);
  return [`${name} ${version} (${license})`, ...files.map(read)].join('\n\n');
}

/** `metafile` is esbuild's account of what it read. */
export function notices(metafile) {
  const folders = Object.keys(metafile.inputs).flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  const parts = ['This program includes the packages below.', ...[...new Set(folders)].sort().map(noticeOf)];
  return `${parts.join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
