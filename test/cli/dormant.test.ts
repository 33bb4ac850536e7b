import { expect, test } from 'vitest';
import { bareHost } from '../lab/host.ts';

const lookup = 'actions: { lookup: { ipRoutingTableID: 100 } }';

function ruleSet(...selectors: string[]) {
  return [
    'apiVersion: network.deckhouse.io/v1alpha1',
    'kind: IPRuleSet',
    'metadata: { name: dmz }',
    'spec:',
    '  nodeSelector: { role: edge }',
    '  rules:',
    ...selectors.map((each, i) => `    - priority: ${100 + i}\n      selectors: { ${each} }\n      ${lookup}`),
  ].join('\n');
}

const BOTH = 'from: [10.0.0.0/8], to: [0.0.0.0/0]';

test('validate notes each rule that Deckhouse leaves dormant, and still succeeds', async () => {
  const host = await bareHost();
  host.write('dmz.yaml', ruleSet(BOTH, 'from: [10.0.0.0/8]', 'from: [], to: [10.0.0.0/8]', "fwMark: '0x1'"));
  const outcome = 'it is dormant under Deckhouse, but Fairlead installs it';
  expect(await host.fairlead('validate -f dmz.yaml')).toEqual({
    status: 0,
    stdout: 'Valid: 1 resource.\n',
    stderr: [
      `dmz.yaml:10:7: note: rule 101 of IPRuleSet/dmz has no "to": ${outcome}\n`,
      `dmz.yaml:13:7: note: rule 102 of IPRuleSet/dmz has no "from": ${outcome}\n`,
      `dmz.yaml:16:7: note: rule 103 of IPRuleSet/dmz has no "from" and no "to": ${outcome}\n`,
    ].join(''),
  });
});

test('in JSON the dormant rules are apart from the warnings, whichever node is named', async () => {
  const host = await bareHost();
  host.write('dmz.yaml', ruleSet(BOTH, 'from: [10.0.0.0/8]'));
  const { status, stdout, stderr } = await host.fairlead('validate -f dmz.yaml -o json --node-label role=core');
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(JSON.parse(stdout)).toEqual({
    valid: true,
    errors: [],
    warnings: [],
    dormant: [{ file: 'dmz.yaml', line: 10, column: 7, message: expect.stringContaining('rule 101') }],
  });
});

test('rules with both a from and a to get no note', async () => {
  const host = await bareHost();
  host.write('dmz.yaml', ruleSet(BOTH));
  expect(await host.fairlead('validate -f dmz.yaml')).toMatchObject({ status: 0, stderr: '' });
  expect(JSON.parse((await host.fairlead('validate -f dmz.yaml -o json')).stdout).dormant).toEqual([]);
});
