// The charts' files that are made from the source. They are committed, so that a fresh clone renders.
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { dump } from 'js-yaml';
import { BINARY, CHARTS, MODULES } from '../checkout.js';
import { dashboardOf, MONITORING } from './monitoring.js';
import { rolesOf, withoutSecrets } from './roles.js';
import { settingsSchema, valuesSchema } from './schemas.js';

const yaml = (value) => `# Made by npm run charts.\n${dump(value, { noRefs: true, lineWidth: 120 })}`;
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

function crds(parts) {
  const printed = execFileSync(process.execPath, [BINARY, 'crds', '--only', parts, '-o', 'json']);
  return Object.fromEntries(JSON.parse(printed).items.map((crd) => [`crds/${crd.metadata.name}.yaml`, yaml(crd)]));
}

/** Each file's text, by its path in the checkout. */
export function generatedFiles() {
  const routingRoles = (account) => yaml(rolesOf('rbac.yaml', account, { fairlead: '{{ .namespace }}' }));
  const own = {
    'static-routing-manager': {
      ...crds('routing'),
      'rbac/controller.yaml': routingRoles('controller'),
      'rbac/agent.yaml': routingRoles('agent'),
    },
    platform: crds('platform'),
    ingress: {
      ...crds('router,ingress'),
      'rbac/operator.yaml': yaml(rolesOf('ingress-operator.yaml', 'ingress-operator')),
      'rbac/router.yaml': yaml(withoutSecrets(rolesOf('ingress-operator.yaml', 'router')[0].rules)),
    },
  };
  return [...new Set([...CHARTS, ...MODULES])].flatMap((folder) => {
    const chart = path.basename(folder);
    const monitoring = MONITORING[chart] && {
      'monitoring/alerts.yaml': yaml({ groups: [{ name: `fairlead-${chart}`, rules: MONITORING[chart].alerts }] }),
      'monitoring/dashboard.json': json(dashboardOf(chart)),
    };
    const settings = MODULES.includes(folder) && { 'openapi/config-values.yaml': yaml(settingsSchema(chart)) };
    const files = { ...own[chart], ...monitoring, ...settings, 'values.schema.json': json(valuesSchema(chart)) };
    return Object.entries(files).map(([name, text]) => [path.join(folder, name), text]);
  });
}
