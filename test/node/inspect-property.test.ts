/** Random routes and rules. `ip route get` judges the way, and experiments on the kernel the rule and route named. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { standardHost, type Host } from '../lab/host.ts';
import { startInspector } from './inspector.ts';

const SEED = Number(process.env.SEED ?? 20_269);
const RUNS = Number(process.env.PROPERTY_RUNS ?? 50);
const TABLES = [100, 254, 70_000];
const PRIORITIES = [10, 20, 30, 40, 50, 60, 70, 80];
/** Its one route has the length of a host route, so that no rule suppresses it. */
const MARKER_TABLE = 999;
const ERRORS = { blackhole: 'Invalid argument', unreachable: 'No route to host', prohibit: 'Permission denied' };
const NO_ROUTE = 'Network is unreachable';
const FAMILIES = {
  4: {
    prefixes: ['0.0.0.0/0', '0.0.0.0/1', '10.0.0.0/8', '10.1.0.0/16', '10.1.1.1/32'],
    targets: ['10.1.1.1', '10.1.2.2', '10.2.2.2', '203.0.113.7', '192.0.2.77', '198.18.0.10'],
    sources: ['192.0.2.10', '198.18.0.10'],
    sourcePrefixes: ['192.0.2.10/32', '198.18.0.0/24', '0.0.0.0/1'],
    hops: ['via 192.0.2.1 dev eth0', 'via 192.0.2.2 dev eth0', 'via 198.18.0.1 dev eth1'],
  },
  6: {
    prefixes: ['::/0', '::/1', '2001:db8:a::/48', '2001:db8:a:1::/64', '2001:db8:a:1::1/128'],
    targets: ['2001:db8:a:1::1', '2001:db8:a:1::2', '2001:db8:a:2::2', 'fd00::7', '2001:db8::77', '2001:db8:1::10'],
    sources: ['2001:db8::10', '2001:db8:1::10'],
    sourcePrefixes: ['2001:db8::10/128', '2001:db8:1::/64', '::/1'],
    hops: ['via 2001:db8::1 dev eth0', 'via 2001:db8::2 dev eth0', 'via 2001:db8:1::1 dev eth1'],
  },
};

const oneOf = <T>(values: readonly T[]) => fc.constantFrom(...values);
const maybe = <T>(values: readonly T[]) => oneOf([undefined, ...values]);

function scenario(family: 4 | 6) {
  const { prefixes, targets, sources, sourcePrefixes, hops } = FAMILIES[family];
  const route = fc.record({
    prefix: oneOf(prefixes),
    table: oneOf(TABLES),
    metric: oneOf([1, 2, 3]),
    kind: oneOf([
      ...[...hops, 'dev eth1', `nexthop ${hops[0]} nexthop ${hops[2]}`].map((way) => ({ type: 'unicast', way })),
      ...['throw', 'throw', ...Object.keys(ERRORS)].map((type) => ({ type, way: '' })),
      { type: 'local', way: 'dev lo' },
    ]),
  });
  const selectors = fc.subarray(
    [
      sourcePrefixes.map((prefix) => `from ${prefix}`),
      sourcePrefixes.map((prefix) => `from ${prefix}`),
      prefixes.slice(1).map((prefix) => `to ${prefix}`),
      ['iif lo', 'iif eth0', 'oif eth0', 'tos 0x10', 'fwmark 1', 'fwmark 0/1', 'fwmark 2/1'],
      ['ipproto tcp', 'ipproto udp', 'uidrange 0-0', 'sport 443', 'dport 1-1000', 'dport 8080'],
    ],
    { maxLength: 2 },
  );
  const lookups = TABLES.map((table) => `lookup ${table}`);
  const rule = fc.record({
    not: oneOf(['', '', '', 'not']),
    selectors: selectors.chain((groups) =>
      fc.tuple(...[...new Map(groups.map((each) => [each[0], each])).values()].map(oneOf)),
    ),
    action: fc.oneof(
      { weight: 4, arbitrary: oneOf(lookups) },
      {
        weight: 3,
        arbitrary: fc.tuple(oneOf(lookups), oneOf([0, 8, 48])).map((each) => each.join(' suppress_prefixlength ')),
      },
      { weight: 2, arbitrary: oneOf(['nop', 'goto 50', 'goto 80', 'goto 32766']) },
      { weight: 2, arbitrary: oneOf(Object.keys(ERRORS)) },
    ),
    priority: oneOf(PRIORITIES),
  });
  const packet = fc.record({
    to: oneOf(targets),
    from: maybe(sources),
    toPort: maybe([80, 8080]),
    fromPort: maybe([443]),
  });
  const isForward = ({ action, priority }) => !action.startsWith('goto') || Number(action.slice(5)) > priority;
  return fc.record({
    routes: fc.uniqueArray(route, {
      maxLength: 16,
      size: 'max',
      selector: (each) => `${each.table} ${each.prefix} ${each.metric}`,
    }),
    rules: fc.uniqueArray(rule.filter(isForward), { maxLength: 7, size: 'max', selector: (each) => each.priority }),
    packets: fc.array(packet, { minLength: 20, maxLength: 20 }),
  });
}

const isGet = (line: string) => line.startsWith('route get');

/** Runs the lines, and gives for each `route get` its route or its error. Every other line must succeed. */
async function batch(host: Host, family: number, lines: string[]) {
  const file = host.write('batch', `${lines.join('\n')}\n`);
  const { stdout, stderr } = await host.run(['ip', `-${family}`, '-N', '-d', '-j', '-force', '-batch', file]);
  const failures = [...stderr.matchAll(/([^:\n]*)\nCommand failed .*:(\d+)/g)];
  const errors = new Map(failures.map(([, message, line]) => [Number(line) - 1, message.trim()]));
  const answers = stdout.split('\n').filter((line) => line.startsWith('[{'));
  return lines.flatMap((line, index) => {
    if (isGet(line)) return errors.has(index) ? { error: errors.get(index) } : JSON.parse(answers.shift()!);
    if (errors.has(index)) throw new Error(`${line}: ${errors.get(index)}`);
    return [];
  });
}

function get({ to, from, toPort, fromPort }, flags = '') {
  const fields = Object.entries({ from, sport: fromPort, dport: toPort }).filter(([, value]) => value);
  return `route get ${flags} ${to} ipproto tcp ${fields.flat().join(' ')}`;
}

const routeLine = ({ prefix, table, metric, kind }, type = kind.type) =>
  `${type} ${prefix} table ${table} metric ${metric} proto 77 ${kind.way}`;
const ruleLine = ({ priority, not = '', selectors = [], action }, instead = action) =>
  `pref ${priority} ${not} ${selectors.join(' ')} ${instead}`;
const KERNEL_RULES = [
  { priority: 0, action: 'lookup local' },
  { priority: 32766, action: 'lookup main' },
];

/** Lines for `ip`, which leave the kernel as it was, and how to judge their answers. */
function trial(way, flow, { routes, rules }) {
  const rule = [...rules, ...KERNEL_RULES].find(({ priority }) => priority === way.rule?.priority);
  const lines = [get(flow), get(flow, 'fibmatch')];
  // A twin behind the rule must see nothing of the packet, and must get it once the rule is gone.
  if (rule) {
    const dropFirst = `rule del pref ${rule.priority}`;
    lines.push(`rule add ${ruleLine(rule, `lookup ${MARKER_TABLE}`)}`, get(flow), dropFirst, get(flow));
    lines.push(`rule add ${ruleLine(rule)}`, dropFirst);
  }
  // A route is the one that refuses if the error follows its type.
  const other = way.fault?.code === 'prohibit' ? 'blackhole' : 'prohibit';
  if (way.fault && way.route) {
    const { text, destination } = way.route;
    const route = routes.find(
      ({ prefix, metric, table }) =>
        prefix === destination && text.includes(` metric ${metric} `) && table === way.table,
    );
    const swap = (was: string, now: string) => [
      `route del ${routeLine(route, was)}`,
      `route add ${routeLine(route, now)}`,
    ];
    lines.push(...swap(route.kind.type, other), get(flow), ...swap(other, route.kind.type));
  }

  function judge([picked, matched, withTwin, withoutRule, withOtherType]) {
    const same = (found: unknown, expected: unknown) => expect(found, JSON.stringify(way)).toEqual(expected);
    if (!rule) return same([way.fault?.code, picked.error], ['no-route', NO_ROUTE]);
    same([withTwin.error, withTwin.dev, withoutRule.dev], [picked.error, picked.dev, 'far0']);
    if (picked.error && !way.route) return same(way.fault?.code, rule.action);
    if (picked.error) return same([picked.error, withOtherType?.error], [ERRORS[way.fault?.code], ERRORS[other]]);
    same(
      [way.fault, way.gateway, way.dev, way.source, way.local, way.table],
      [undefined, picked.gateway, picked.dev, flow.from ?? picked.prefsrc, picked.type === '2', Number(matched.table)],
    );
    same(way.devs?.sort(), matched.nexthops?.map(({ dev }) => dev).sort());
    same(way.route.destination.replace(/.*\/0$/, 'default').replace(/\/(32|128)$/, ''), matched.dst);
  }
  return { lines, judge };
}

test.for([4, 6] as const)(
  "IPv%i: the way is the kernel's, and the rule and route named are those that decide",
  async (family) => {
    const host = await standardHost();
    await host.sh('for dev in eth0 eth1; do ip link set $dev arp off; done');
    const inspect = await startInspector(host);
    const ip = (lines: string[]) => batch(host, family, lines);
    await ip(FAMILIES[family].targets.map((to) => `route add ${to} dev far0 table ${MARKER_TABLE}`));
    const seen = new Set<string>();

    await fc.assert(
      fc.asyncProperty(scenario(family), async ({ routes, rules, packets }) => {
        const entries = (verb: string) => [
          ...routes.map((each) => `route ${verb} ${routeLine(each)}`),
          ...rules.map((each) => `rule ${verb} ${ruleLine(each)}`),
        ];
        const firsts = await ip([...entries('add'), ...packets.map((packet) => get(packet))]);
        const { ways } = await inspect(...packets);
        const trials = ways.map((way, index) => {
          seen.add(
            `${way.fault?.code ?? (way.local ? 'local' : way.devs ? 'several' : 'one')}${way.route ? '' : ' with no route'}`,
          );
          // The second lookup of a socket with no source. inspect.test.ts holds it to real connections.
          const chosen = family === 4 ? firsts[index].prefsrc : firsts[index].error && way.source;
          return trial(way, { ...packets[index], from: packets[index].from ?? chosen }, { routes, rules });
        });
        const answers = await ip([...trials.flatMap(({ lines }) => lines), ...entries('del')]);
        for (const { lines, judge } of trials) judge(answers.splice(0, lines.filter(isGet).length));
      }),
      { seed: SEED, numRuns: RUNS, endOnFailure: true },
    );
    const refusals = Object.keys(ERRORS).flatMap((code) => [code, `${code} with no route`]);
    expect([...seen].sort()).toEqual([...refusals, 'local', 'one', 'several', 'no-route with no route'].sort());
  },
);
