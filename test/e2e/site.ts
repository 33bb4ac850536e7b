/** The cluster under test, which the E2E_ variables describe. The lab sets them itself. */
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterAll, expect } from 'vitest';
import { ROOT } from '../lab/host.ts';

export function setting(name: string) {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is not set: run npm run test:e2e, and see docs/development.md`);
  return value;
}

export const REGISTRY = setting('E2E_REGISTRY');
export const DOMAIN = 'apps.example.com';

export const scratch = mkdtempSync(path.join(tmpdir(), 'fairlead-e2e-'));
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

/** No command can fall back to the user's own cluster, nor to Helm's variables for one. */
export const ENV = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^HELM_(KUBE|NAMESPACE)/.test(name))),
  KUBECONFIG: setting('E2E_KUBECONFIG'),
  KUBECACHEDIR: path.join(scratch, 'cache'),
  REGISTRY,
  no_proxy: '*',
};

/** Runs a line of the shell in the checkout, and gives its output. It must succeed. */
export function sh(line: string, input = '') {
  return new Promise<string>((resolve, reject) => {
    const child = execFile(
      'bash',
      ['-eo', 'pipefail', '-c', line],
      { cwd: ROOT, env: ENV, maxBuffer: Infinity },
      (error, out) => (error ? reject(new Error(`${error.message}${out}`)) : resolve(out)),
    );
    child.stdin!.on('error', () => {}).end(input);
  });
}

export function save(name: string, content: string | object) {
  const file = path.join(scratch, name);
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  return file;
}

export const get = async (what: string) => JSON.parse(await sh(`kubectl get ${what} -o json`));
export const list = async (what: string) => (await get(what)).items;

export function apply(...items: object[]) {
  return sh('kubectl apply -f -', JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
}

export const conditionOf = (object, type: string) => object.status?.conditions?.find((each) => each.type === type);

/** Waits until a condition of the object's present spec matches. */
export function becomes(what: string, type: string, wanted: object = { status: 'True' }) {
  return expect
    .poll(async () => {
      const object = await get(what);
      return object.status?.observedGeneration === object.metadata.generation && conditionOf(object, type);
    })
    .toMatchObject(wanted);
}

/** What helps to understand a failure. */
export function describeCluster() {
  return sh(`
    kubectl get pods -A -o wide
    kubectl get events -A --field-selector type=Warning | grep -Ev 'MissingClusterDNS|CgroupV1|Startup probe' | tail -n 20 || true
    kubectl get ingresscontrollers,uplinks,routingtables -A -o jsonpath='{range .items[*]}{.metadata.name}: {.status.conditions}{"\\n"}{end}' || true
    kubectl -n openshift-ingress-operator logs deployment/ingress-operator --tail 20 || true
    kubectl -n d8-system logs -l app.kubernetes.io/part-of=fairlead --all-containers --tail 30 || true`);
}
