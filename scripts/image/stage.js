// Puts Fairlead's own files into a folder that stands for the image's root: node scripts/image/stage.js FOLDER
import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import path from 'node:path';
import { MODULES, ROOT } from '../checkout.js';
import { runtimePackages } from '../setup/node-packages.js';

const home = path.resolve(process.argv[2], 'usr/local/lib/fairlead');

execFileSync(process.execPath, [path.join(ROOT, 'scripts/build.js'), path.join(home, 'dist')], { stdio: 'inherit' });
for (const name of ['package.json', ...runtimePackages()]) {
  cpSync(path.join(ROOT, name), path.join(home, name), { recursive: true });
}
for (const folder of MODULES) {
  cpSync(path.join(ROOT, folder), path.resolve(process.argv[2], 'deckhouse', folder), {
    recursive: true,
    dereference: true,
  });
}
