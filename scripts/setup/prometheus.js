// Prometheus's checker, for the charts' alerts.
import { toolset } from './conda.js';

export const { pathOf: prometheusProgram, install: installPrometheus } = toolset({
  name: 'prometheus',
  packages: { promtool: 'prometheus' },
  installedBy: 'npm run test:long',
});
