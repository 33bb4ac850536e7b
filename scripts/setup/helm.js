// The programs that package the charts and push to a registry.
import { toolset } from './conda.js';

export const { pathOf: releaseProgram, install: installReleasePrograms } = toolset({
  name: 'release',
  packages: { helm: 'kubernetes-helm', crane: 'crane' },
  installedBy: 'npm test',
});
