// nginx, for the example that drives it. Debian's package would start a server on this machine's port 80.
import { toolset } from './conda.js';

export const { pathOf: nginxProgram, install: installNginx } = toolset({
  name: 'nginx',
  packages: { nginx: 'nginx' },
  installedBy: 'npm test',
});
