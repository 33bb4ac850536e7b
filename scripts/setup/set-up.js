// Takes a fresh clone to a built program. Nothing here may import a package: none is installed yet.
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ROOT } from '../checkout.js';
import { fail } from '../failure.js';
import { installNodePackages } from './node-packages.js';
import { installPrograms } from './system-packages.js';

export async function setUp(programs) {
  if (process.platform !== 'linux') fail('Fairlead runs on Linux only.');
  // HAProxy and ip are installed where the PATH of most users does not look.
  process.env.PATH += ':/usr/local/sbin:/usr/sbin:/sbin';
  await installPrograms(programs);
  installNodePackages();
  if (process.env.FAIRLEAD_BINARY) return;
  const { status } = spawnSync(process.execPath, [path.join(ROOT, 'scripts/build.js')], { stdio: 'inherit' });
  if (status !== 0) fail('The build failed.');
}
