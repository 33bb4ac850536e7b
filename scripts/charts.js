// npm run charts: writes the charts' CRDs, roles, schemas, alerts and dashboards.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ROOT } from './checkout.js';
import { setUp } from './setup/set-up.js';

await setUp([]);
const { generatedFiles } = await import('./charts/generated.js');
for (const [name, text] of generatedFiles()) {
  mkdirSync(path.dirname(path.join(ROOT, name)), { recursive: true });
  writeFileSync(path.join(ROOT, name), text);
}
