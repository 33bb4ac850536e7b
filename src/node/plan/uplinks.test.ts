import { expect, test } from 'vitest';
import { Links, type Link } from '../../netlink/links.ts';
import { inTurns } from '../../reconcile/steps.ts';
import { describeEntry } from '../describe.ts';
import { emptyState, type DesiredState, type DesiredUplink, type KernelState } from '../model.ts';
import { vlanAlias } from '../ownership.ts';
import { toIp, toPrefix } from '../resolve/declaration.ts';
import { RouteIndex } from '../route-index.ts';
import { planHost } from './host.ts';
import { expandUplinks } from './uplinks.ts';

const OWNER = { id: 218, ledger: new Set<string>() };
const PLAIN = { altNames: [], alias: '', parent: undefined, master: undefined, vlan: undefined };
const ETH1: Link = { ...PLAIN, index: 2, name: 'eth1', up: true, hasCarrier: true, mtu: 1500 };
const DMZ: DesiredUplink = {
  origin: 'Uplink/dmz',
  interface: 'eth1',
  table: 100,
  gateways: [toIp('198.51.100.1')],
  addresses: [toPrefix('198.51.100.11/24')],
};

function bare(links: Link[]): KernelState {
  return { links: new Links(links), addresses: [], routes: [], rules: [], hasIpv6: true };
}

async function hostWith(uplink: DesiredUplink, links: Link[]): Promise<KernelState> {
  const { desired } = await inTurns(expandUplinks({ ...emptyState(), uplinks: [uplink] }, bare(links), OWNER));
  const addresses = desired.addresses.map((each) => ({ ...each, permanent: true, temporary: false, tentative: false }));
  return { ...bare(links), addresses, routes: desired.routes.all, rules: desired.rules };
}

async function changesFor(kernel: KernelState, declared: Partial<DesiredState>): Promise<string[]> {
  const { desired } = await inTurns(expandUplinks({ ...emptyState(), ...declared }, kernel, OWNER));
  const plan = await inTurns(planHost(kernel, desired, { owner: OWNER, peers: [], adopt: false, prune: true }));
  return plan.changes.map((change) => `${change.action} ${describeEntry(change)}`);
}

test('an Uplink that comes to name its own VLAN as its interface keeps that VLAN', async () => {
  const vlan = { id: 30, protocol: '802.1q' } as const;
  const tagged = { ...ETH1, index: 3, name: 'eth1.30', parent: ETH1.index, vlan, alias: vlanAlias(OWNER.id) };
  const kernel = await hostWith({ ...DMZ, vlanId: 30 }, [ETH1, tagged]);
  expect(await changesFor(kernel, { uplinks: [{ ...DMZ, interface: 'eth1.30' }] })).toEqual([]);
  expect(await changesFor(kernel, {})).toContain('delete vlan eth1.30 id 30 on eth1');
});

test('a misspelt interface also leaves an address that has no gateway, and so no rules', async () => {
  const uplink = { ...DMZ, addresses: ['198.51.100.11/24', '2001:db8:1::11/64'].map(toPrefix) };
  const kernel = await hostWith(uplink, [ETH1]);
  expect(await changesFor(kernel, { uplinks: [{ ...uplink, interface: 'eht1' }] })).toEqual([]);
});

test("an Uplink's rules never lead to the default route of a RoutingTable with the same ID", async () => {
  const other = await hostWith({ ...DMZ, gateways: [toIp('198.51.100.2')] }, [ETH1]);
  const routes = new RouteIndex(other.routes.map((route) => ({ ...route, origin: 'RoutingTable/other' })));
  expect(await changesFor(bare([ETH1]), { routes, uplinks: [DMZ] })).toEqual([
    'add address 198.51.100.11/24 dev eth1',
    'add route 0.0.0.0/0 via 198.51.100.2 dev eth1 table 100',
  ]);
});

test('an uplink keeps its interface when an earlier one comes to it by another name', async () => {
  const kernel = await hostWith(DMZ, [{ ...ETH1, altNames: ['enp1s0'] }]);
  const addresses = [toPrefix('198.51.100.12/24')];
  const edited = { ...DMZ, origin: 'Uplink/edited', interface: 'enp1s0', table: 101, addresses };
  expect(await changesFor(kernel, { uplinks: [edited, DMZ] })).toEqual([]);
  const { conflicts } = await inTurns(expandUplinks({ ...emptyState(), uplinks: [edited, DMZ] }, kernel, OWNER));
  expect(conflicts).toMatchObject([{ origin: 'Uplink/edited', reason: 'Uplink/dmz is already on eth1' }]);
});
