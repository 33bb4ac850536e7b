import { expect, test } from 'vitest';
import type { AcceptedSpec } from './accepted.ts';
import { withChanges } from './seniority.ts';

function uplink(name: string, dev: string, tableId: number, host: number, vlan?: { id: number }): AcceptedSpec {
  const fields = { interface: dev, vlan, gateways: ['10.0.0.254'], addresses: [`10.0.0.${host}/24`] };
  return { name, edition: '', tableId, entries: [], uplink: fields };
}

function orderAfter(edit: AcceptedSpec, newer: AcceptedSpec): string[] {
  const accepted = new Map([uplink('old', 'eth1', 1, 1), newer].map((spec) => [spec.name, spec]));
  return [...withChanges(accepted, [{ key: edit.name, spec: edit }]).keys()];
}

test.each([
  ['interface', uplink('old', 'eth2', 1, 1)],
  ['VLAN, perhaps by another name', uplink('old', 'eth1', 1, 1, { id: 30 })],
  ['table', uplink('old', 'eth1', 2, 1)],
  ['address', uplink('old', 'eth1', 1, 2)],
])("an uplink that is edited onto another's %s goes behind it", (_, edit) => {
  expect(orderAfter(edit, uplink('new', 'eth2', 2, 2))).toEqual(['new', 'old']);
});

test('an uplink that is edited where it is stays ahead of one that waits for its interface', () => {
  expect(orderAfter(uplink('old', 'eth1', 3, 3), uplink('new', 'eth1', 2, 2))).toEqual(['old', 'new']);
});
