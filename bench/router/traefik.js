// The peer.
import { toolset } from '../../scripts/setup/conda.js';
import { DIE_WITH_PARENT } from '../host.js';

const traefik = toolset({ name: 'traefik', packages: { traefik: 'traefik' }, installedBy: 'npm run bench' });

export const installTraefik = traefik.install;

/** It is told not to call home. */
export function startTraefik(host, args, env) {
  const quiet = ['--global.checkNewVersion=false', '--global.sendAnonymousUsage=false', '--log.level=ERROR'];
  const child = host.start([...DIE_WITH_PARENT, traefik.pathOf('traefik'), ...quiet, ...args], env);
  child.stdout.pipe(process.stderr);
  return child;
}
