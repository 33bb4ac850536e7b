// The build that npm runs before it packs the checkout, or installs from it or from a git URL.
import { cpSync, existsSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './checkout.js';
import { installNodePackages, runtimePackages } from './setup/node-packages.js';

/**
 * npm prepares a git URL by running `npm install` in a temporary clone, and lets --global leak into that. The inner npm
 * then replaces the package's folder, with the dependencies already in it, by a link to the clone. This undoes that.
 */
function restoreGlobalFolder() {
  const installed = path.join(process.env.npm_config_global_prefix, 'lib/node_modules/fairlead');
  if (!existsSync(installed) || realpathSync(installed) !== ROOT) return;
  unlinkSync(installed);
  for (const folder of runtimePackages()) {
    cpSync(path.join(ROOT, folder), path.join(installed, folder), { recursive: true });
  }
}

if (process.env.npm_config_global === 'true') {
  // A global install leaves out the packages that the build needs.
  installNodePackages();
  // Only the inner npm has this variable. The link that `npm install --global .` makes is meant to stay.
  if (process.env._PACOTE_NO_PREPARE_) restoreGlobalFolder();
}
await import('./build.js');
