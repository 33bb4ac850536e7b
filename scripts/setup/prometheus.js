// Prometheus, for the charts' alerts.
import { toolset } from './conda.js';

export const { pathOf: prometheusProgram, install: installPrometheus } = toolset({
  name: 'prometheus',
  packages: { prometheus: 'prometheus' },
  installedBy: 'npm run test:long',
});
