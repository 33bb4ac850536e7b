import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatDiagnostic } from '../../manifests/diagnostic.ts';
import { combine, parseSource } from '../../manifests/parse.ts';
import { atOnce } from '../../reconcile/steps.ts';
import { isHostResource } from './declaration.ts';
import { checkForAnyHost, resolveHost, tablesFor } from './host.ts';
import { allocateWithUplinks, uplinkKey } from './tables.ts';

function uplink(name: string, ...lines: string[]): string {
  const spec = ['nodeSelector: {}', ...lines].map((line) => `  ${line}\n`).join('');
  return `apiVersion: fairlead.io/v1alpha1\nkind: Uplink\nmetadata: {name: ${name}}\nspec:\n${spec}`;
}

function findings(documents: string[], node?: string): string[] {
  const manifests = combine([parseSource({ name: 'a.yaml', text: documents.join('---\n') })]);
  const resources = manifests.resources.filter(isHostResource);
  const options = { mark: 218, tables: tablesFor(resources, new Map(), []), allowMainTableSync: false };
  const { errors, warnings } = atOnce(
    node === undefined ? checkForAnyHost(resources, options) : resolveHost(resources, { name: node }, options),
  );
  return manifests.withProblems([...errors, ...warnings]).map((each) => formatDiagnostic(each));
}

const [ETH1, GATEWAY] = ['interface: eth1', 'gateways: [10.0.0.1]'];
const having = (addresses: string): string => uplink('a', ETH1, GATEWAY, `addresses: {${addresses}}`);

test.each([
  [[uplink('a', ETH1, 'gateways: [10.0.0.1, 10.0.0.2]')], /^a.yaml:7:24: .*second IPv4 gateway/],
  [[uplink('a', ETH1, 'gateways: [10.0.0.1/24]')], /:7:14: .*no prefix length/],
  [[uplink('a', ETH1, 'gateway: [10.0.0.1]')], /did you mean gateways/],
  [[uplink('a', ETH1, GATEWAY, 'vlan: {id: 4095}')], /:8:14: .*1 to 4094/],
  [[uplink('a', ETH1, GATEWAY, 'ipRoutingTableID: 254')], /kernel's own tables/],
  [[having('n: [10.0.0.5]')], /:8:19: .*10.0.0.5\/24/],
  [[having('n: [10.0.0.0/24]')], /subnet's own address/],
  [[having('n: [10.0.0.1/24]')], /address of the gateway/],
  [[having('n: []')], /leave the node out/],
  [[having('n: [10.0.1.5/24]')], /10.0.0.1 is outside 10.0.1.0\/24/],
  [[having('n: [10.0.0.5/24], m: [10.0.0.5/24]')], /already the address of n/],
  [[having('n: ["2001:db8::5/64"]')], /no IPv6 gateway/],
  [[having(''), uplink('b', ETH1, GATEWAY)], /:15:14: Uplink\/a is already on eth1/],
  [
    [having('n: [10.0.0.5/24]'), uplink('b', 'interface: eth2', GATEWAY, 'addresses: {n: [10.0.0.5/25]}')],
    /already has/,
  ],
  [['eth1', 'eth2'].map((dev) => uplink(dev, `interface: ${dev}`, GATEWAY, 'ipRoutingTableID: 7')), /has table 7/],
  [[having('').replace('Uplink', 'Uplnik')], /did you mean Uplink/],
  [[having('').replace('v1alpha1', 'v1')], /has fairlead.io\/v1alpha1/],
])('a mistake in an Uplink is reported once, with its place: %#', (documents, message) => {
  expect(findings(documents)).toEqual([expect.stringMatching(message)]);
});

test("VLANs share an interface, a link-local gateway needs no subnet, and another project's Uplink is skipped", () => {
  const tagged = uplink('b', ETH1, 'vlan: {id: "30"}', 'gateways: ["FE80::1"]', 'addresses: {N: ["2001:db8::5/128"]}');
  expect(findings([having(''), tagged, having('').replace('fairlead.io', 'example.org')], 'n')).toEqual([]);
});

test('a node whose name is nearly in addresses is warned', () => {
  expect(findings([having('edge-1: [10.0.0.5/24]')], 'edge1')).toEqual([
    expect.stringContaining('did you mean edge-1'),
  ]);
});

test("an Uplink's allocated ID is nobody else's, and stays from one run to the next", () => {
  const id = fc.option(fc.integer({ min: 10000, max: 10005 }), { nil: undefined });
  const objects = fc.array(fc.tuple(id, id), { maxLength: 5 }).map((list) =>
    list.map(([pinned, stored], index) => ({
      metadata: { name: `n${index}` },
      spec: { ipRoutingTableID: pinned },
      status: { ipRoutingTableID: stored },
    })),
  );
  const property = fc.property(objects, objects, (tables, uplinks) => {
    const ids = allocateWithUplinks(tables, uplinks, new Map(), []);
    for (const { metadata, spec } of uplinks) {
      const holders = [...ids.values()].filter((each) => each === ids.get(uplinkKey(metadata.name)));
      if (spec.ipRoutingTableID === undefined) expect(holders).toHaveLength(1);
    }
    expect(allocateWithUplinks(tables, uplinks, ids, [])).toEqual(ids);
  });
  fc.assert(property, { seed: 1 });
});
