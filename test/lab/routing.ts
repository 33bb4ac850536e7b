/** Manifests for the kernel's routing, and the witnesses that judge it. */
import { expect } from 'vitest';
import type { Host } from './host.ts';

const apiVersion = 'network.deckhouse.io/v1alpha1';

export function routingTable(name: string, routes: object[], spec: object = { ipRoutingTableID: 100 }) {
  return { apiVersion, kind: 'RoutingTable', metadata: { name }, spec: { nodeSelector: {}, routes, ...spec } };
}

export function ruleSet(name: string, rules: object[], spec: object = {}) {
  return { apiVersion, kind: 'IPRuleSet', metadata: { name }, spec: { nodeSelector: {}, rules, ...spec } };
}

export function uplink(name: string, spec: object) {
  return {
    apiVersion: 'fairlead.io/v1alpha1',
    kind: 'Uplink',
    metadata: { name },
    spec: { nodeSelector: {}, ...spec },
  };
}

/** An interface's addresses, apart from link-local ones. */
export async function addressesOn(host: Host, dev: string) {
  const [link] = await host.ip(`address show dev ${dev} scope global`);
  return (link?.addr_info ?? []).flatMap(({ local, prefixlen }) => (local ? [`${local}/${prefixlen}`] : [])).sort();
}

export function rule(priority: number, selectors: object, table: number | string = 100) {
  const lookup = typeof table === 'number' ? { ipRoutingTableID: table } : { routingTableName: table };
  return { priority, selectors, actions: { lookup } };
}

export const via = (destination: string, gateway = '192.0.2.1') => ({ destination, gateway });

/** Applies the documents, and expects the given exit status. */
export async function apply(host: Host, documents: string | object, flags = '', status = 0) {
  host.write('host.yaml', documents);
  const result = await host.fairlead(`apply -f host.yaml ${flags}`.trim());
  expect(result.status, result.stdout + result.stderr).toBe(status);
  return result;
}

/** Starts `fairlead run` on the documents, and waits until they are applied. */
export async function run(host: Host, documents: string | object, flags = '') {
  host.write('host.yaml', documents);
  const daemon = host.startFairlead(`run -f host.yaml ${flags}`.trim());
  await daemon.printed('ready');
  return daemon;
}

/** Both families' routes outside the local table and apart from the kernel's own, as `ip -j` gives them. */
export async function allRoutes(host: Host) {
  const routes = await host.ip('-N -d route show table all');
  return routes.filter((route) => route.table !== '255' && route.protocol !== '2');
}

/** One line for each route of a table, sorted. */
export async function routesIn(host: Host, table: number | string = 100) {
  return (await allRoutes(host))
    .filter((route) => route.table === String(table))
    .map(({ dst, gateway, dev, protocol }) => [
      dst,
      gateway && `via ${gateway}`,
      dev && `dev ${dev}`,
      `proto ${protocol}`,
    ])
    .map((words) => words.filter(Boolean).join(' '))
    .sort();
}

/** The rules that are not the kernel's own, in its order. */
export async function allRules(host: Host, family: 4 | 6 = 4) {
  return (await host.ip(`-${family} -N -d rule`)).filter(({ protocol }) => protocol !== '2');
}

export async function ruleLines(host: Host, family: 4 | 6 = 4) {
  const lines = (await host.sh(`ip -${family} -N -d rule`)).split('\n').map((line) => line.trim().replace(/\s+/g, ' '));
  return lines.filter((line) => line !== '' && !line.endsWith(' proto 2'));
}

const mark = (host: Host, table: number) =>
  host.sh(`ip route add blackhole default table ${table}; ip route flush table ${table}`);

/** Resolves once `ip ARGS` reports events, which a marker route shows. */
export async function startMonitor(host: Host, args: string) {
  const monitor = host.start(['ip', ...args.split(' ')]);
  await expect.poll(() => mark(host, 7771).then(() => monitor.stdout)).toContain('table 7771');
  return monitor;
}

/** The kernel's route and rule events during an action. Marker routes show where they begin and end. */
export async function eventsDuring(host: Host, action: () => Promise<unknown>) {
  const monitor = await startMonitor(host, '-N monitor route rule');
  await action();
  await mark(host, 7772);
  await monitor.printed('table 7772');
  const { stdout } = await monitor.stop();
  return stdout
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line !== '' && !/table 777[12]/.test(line));
}

/** Everything that a rollback has to put back, to the letter. */
export async function wholeState(host: Host) {
  return host.sh(
    'ip -N -d route show table all | grep -v -e " table 255" -e fe80::/64; ip -N -d rule; ip -6 -N -d rule',
  );
}
