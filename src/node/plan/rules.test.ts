/** The planner against a model of how the kernel adds and deletes rules. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parsePrefix } from '../../api/ip.ts';
import { describeRule } from '../describe.ts';
import { emptyState } from '../model.ts';
import { deleteAlsoFits } from './rule-matching.ts';
import { planRules } from './rules.ts';

const OURS = 218;
const maybe = (...values) => fc.constantFrom(undefined, ...values);
const anyRule = fc.record(
  {
    family: fc.constant(4),
    action: fc.constant(1),
    priority: fc.constantFrom(1, 2),
    table: fc.constantFrom(100, 200),
    from: maybe(parsePrefix('10.0.0.0/8'), parsePrefix('10.1.0.0/16'), parsePrefix('11.0.0.0/8')),
    iif: maybe('eth0', 'eth1'),
    not: maybe(undefined, undefined, true),
  },
  { noNullPrototype: true },
);
const marked = (...protocols) =>
  fc.tuple(anyRule, fc.constantFrom(...protocols)).map(([rule, protocol]) => ({ ...rule, protocol, origin: 'r' }));

function simulate(rules, changes) {
  const kernel = [...rules];
  for (const { action, entry } of changes) {
    const fits = (rule) =>
      ['priority', 'table', 'from', 'iif', 'protocol'].every((field) => !entry[field] || entry[field] === rule[field]);
    if (action === 'add')
      kernel.splice(kernel.findLastIndex(({ priority }) => priority <= entry.priority) + 1, 0, { ...entry });
    else expect(kernel.splice(kernel.findIndex(fits), 1)[0]).toBe(entry);
  }
  return kernel;
}

const PACKETS = ['10.0.0.1', '10.1.0.1', '11.0.0.1', '12.0.0.1'].flatMap((from) =>
  ['eth0', 'eth1', 'lo'].map((iif) => ({ from: parsePrefix(from).address, iif })),
);
const matches = ({ from, iif, not }, packet) =>
  ((!from || (from.address ^ packet.from) >>> (32 - from.length) === 0) && (!iif || iif === packet.iif)) !==
  Boolean(not);
const verdicts = (rules) => PACKETS.map((packet) => rules.find((rule) => matches(rule, packet))?.table);
const byPriority = (a, b) => a.priority - b.priority;

test('from any rules, each delete hits its own rule, packets go where the declared order sends them, and a second plan is empty', () => {
  const present = fc
    .array(marked(OURS, OURS, OURS, 0, 12), { maxLength: 25, size: 'max' })
    .map((rules) => rules.sort(byPriority));
  const wanted = fc.uniqueArray(marked(OURS), { selector: describeRule, maxLength: 20, size: 'max' });
  const property = fc.property(
    present,
    wanted,
    fc.boolean(),
    fc.boolean(),
    fc.boolean(),
    (rules, declared, adopt, prune, sync) => {
      const desired = { ...emptyState(), rules: declared, hardSync: new Map(sync ? [[100, 'r']] : []) };
      const policy = { owner: { id: OURS, ledger: new Set() }, peers: [], adopt, prune };
      const changesFor = (current) => {
        const { additions, deletions } = planRules({ rules: current, hasIpv6: true }, desired, policy);
        return [...additions, ...deletions];
      };
      const after = simulate(rules, changesFor(rules));
      const ours = after.filter(({ protocol }) => protocol === OURS);
      if (prune) {
        expect(ours.map(describeRule).sort()).toEqual(declared.map(describeRule).sort());
        expect(verdicts(ours)).toEqual(verdicts(declared.toSorted(byPriority)));
      }
      const untouchable = (rule) =>
        rule.protocol !== OURS && !(adopt && rule.protocol === 0) && !(sync && rule.table === 100 && rule.from);
      expect(after.filter(untouchable)).toEqual(rules.filter(untouchable));
      expect(changesFor(after)).toEqual([]);
    },
  );
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test('at no step of an adoption does a rule overtake an earlier one of its priority', () => {
  const present = fc
    .uniqueArray(marked(0), { selector: describeRule, minLength: 2, maxLength: 6 })
    .map((rules) => rules.sort(byPriority))
    // Where a delete would hit an earlier rule, that one has to go first.
    .filter((rules) => !rules.some((rule, i) => rules.slice(0, i).some((earlier) => deleteAlsoFits(rule, earlier))));
  const property = fc.property(present, (rules) => {
    const desired = { ...emptyState(), rules: rules.map((rule) => ({ ...rule, protocol: OURS })) };
    const policy = { owner: { id: OURS, ledger: new Set() }, peers: [], adopt: true, prune: true };
    const { additions, deletions } = planRules({ rules, hasIpv6: true }, desired, policy);
    expect(deletions).toHaveLength(rules.length);
    for (const done of deletions.keys())
      expect(verdicts(simulate(rules, [...additions, ...deletions.slice(0, done + 1)]))).toEqual(verdicts(rules));
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('a rule that names no family is left out of a kernel without IPv6', () => {
  const rules = [4, 6].map((family) => ({
    family,
    priority: 1,
    action: 1,
    table: 1,
    protocol: OURS,
    iif: 'eth0',
    origin: 'r',
  }));
  const policy = { owner: { id: OURS }, peers: [], adopt: false, prune: true };
  const { additions } = planRules({ rules: [], hasIpv6: false }, { ...emptyState(), rules }, policy);
  expect(additions.map(({ entry }) => entry.family)).toEqual([4]);
});
