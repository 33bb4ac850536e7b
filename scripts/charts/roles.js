// The charts' roles, taken from examples/cluster: the integration tests run under those.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { loadAll } from 'js-yaml';
import { ROOT } from '../checkout.js';

/** The roles that an example binds to an account. `namespaces` renames the example's. */
export function rolesOf(example, account, namespaces = {}) {
  const objects = loadAll(readFileSync(path.join(ROOT, 'examples/cluster', example), 'utf8'));
  const bindings = objects.filter(({ subjects }) => subjects?.some(({ name }) => name === account));
  return bindings.map(({ roleRef, metadata: { namespace } }) => {
    const isBound = ({ kind, metadata }) =>
      kind === roleRef.kind && metadata.name === roleRef.name && metadata.namespace === namespace;
    const scope = namespace && { namespace: namespaces[namespace] ?? namespace };
    return { name: roleRef.name, ...scope, rules: objects.find(isBound).rules };
  });
}

/** The right to read Secrets is a value of the chart. */
export function withoutSecrets(rules) {
  return rules.map((rule) => ({ ...rule, resources: rule.resources.filter((name) => name !== 'secrets') }));
}
