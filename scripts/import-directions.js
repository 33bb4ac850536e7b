// The lint rule that keeps the layers of docs/architecture.md apart.
import path from 'node:path';

const SOURCE = path.resolve(import.meta.dirname, '../src');
const OPEN = ['api', 'manifests', 'pki', 'reconcile', 'telemetry'];

/** What each folder may import besides itself. An entry is a folder, or a part of one. */
const MAY_IMPORT = {
  api: [],
  gotemplate: [],
  haproxy: [],
  netlink: [],
  pki: [],
  telemetry: [],
  manifests: OPEN,
  reconcile: OPEN,
  kube: OPEN,
  node: [...OPEN, 'netlink', 'kube'],
  router: [...OPEN, 'haproxy', 'gotemplate', 'kube'],
  operators: [...OPEN, 'kube', 'node/resolve', 'router/settings'],
  platform: [...OPEN, 'kube', 'netlink'],
  trace: [...OPEN, 'node', 'router', 'kube', 'netlink', 'haproxy', 'operators'],
};

export const importDirections = {
  meta: { type: 'problem', schema: [] },
  create(context) {
    const [folder] = path.relative(SOURCE, context.filename).split(path.sep);
    if (folder === 'cli') return {};
    const allowed = [folder, ...(MAY_IMPORT[folder] ?? [])];
    const check = ({ source }) => {
      if (typeof source?.value !== 'string' || !source.value.startsWith('.')) return;
      const target = path.relative(SOURCE, path.resolve(path.dirname(context.filename), source.value));
      if (allowed.some((part) => target.startsWith(`${part}/`) || target === `${part}.ts`)) return;
      context.report({ node: source, message: `src/${folder} may import only from: ${allowed.join(', ')}` });
    };
    return {
      ImportDeclaration: check,
      ImportExpression: check,
      ExportAllDeclaration: check,
      ExportNamedDeclaration: check,
    };
  },
};
