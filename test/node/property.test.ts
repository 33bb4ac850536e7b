/** Random desired states over random foreign ones, against the real kernel. What is expected is worked out here alone. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { standardHost } from '../lab/host.ts';
import { allRoutes, allRules, eventsDuring, routingTable, rule, ruleSet } from '../lab/routing.ts';

const SEED = Number(process.env.SEED ?? 20_261);
const [HOSTS, STEPS] = [Number(process.env.PROPERTY_HOSTS ?? 4), 6];
const TABLES = [100, 254, 70_000];
const TYPES = { blackhole: '6', unreachable: '7', prohibit: '8', throw: '9' };
const FAMILIES = {
  4: {
    destinations: ['0.0.0.0/1', '10.0.0.0/8', '10.0.0.0/24', '203.0.113.7/32'],
    gateways: { '192.0.2.1': 'eth0', '192.0.2.2': 'eth0', '198.18.0.1': 'eth1' },
    source: '192.0.2.10',
    metric: 0,
  },
  6: {
    destinations: ['8000::/1', '2001:db8:a::/48', '2001:db8:a::/64', '2001:db8:b::7/128'],
    gateways: { '2001:db8::1': 'eth0', '2001:db8::2': 'eth0', '2001:db8:1::1': 'eth1' },
    source: '2001:db8::10',
    metric: 1024,
  },
};

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const keyOf = ({ table, destination, metric }) => `${table} ${destination} ${metric}`;

const route = fc.constantFrom(4, 6).chain((family) => {
  const { destinations, gateways, source, metric } = FAMILIES[family];
  const gateway = fc.constantFrom(...Object.keys(gateways));
  const extras = { mtu: maybe(fc.constantFrom(1300, 1400)), source: maybe(fc.constant(source)) };
  const hop = fc.record({ gateway, weight: fc.integer({ min: 1, max: 256 }) });
  const target = fc.oneof(
    fc.record({ gateway, ...extras }),
    gateway.map((address) => ({ gateway: address, dev: gateways[address], onLink: true })),
    fc.record({ dev: fc.constantFrom('eth0', 'eth1'), ...extras }),
    fc.record({ type: fc.constantFrom(...Object.keys(TYPES)) }),
    fc.record({ nextHops: fc.uniqueArray(hop, { minLength: 2, selector: (each) => each.gateway }), ...extras }),
  );
  const key = fc.record({
    table: fc.constantFrom(...TABLES),
    destination: fc.constantFrom(...destinations),
    metric: fc.constantFrom(metric, 5),
  });
  return fc.tuple(key, target).map(([where, how]) => ({ family, ...where, ...how }));
});

const anyRule = fc.constantFrom(4, 6).chain((family) =>
  fc.record({
    family: fc.constant(family),
    priority: fc.constantFrom(100, 200),
    table: fc.constantFrom(100, 70_000),
    from: fc.constantFrom(...FAMILIES[family].destinations.slice(1, 3)),
    not: maybe(fc.constant(true)),
    iif: maybe(fc.constant('eth1')),
    fwMark: maybe(fc.constantFrom('0x1', '0x2')),
  }),
);

const ruleKey = ({ family, priority, table, from, not, iif, fwMark }) =>
  [family, priority, table, from, not, iif, fwMark].join(' ');
const state = fc.record({
  routes: fc.uniqueArray(route, { selector: keyOf, maxLength: 30, size: 'max' }),
  rules: fc.uniqueArray(anyRule, { selector: ruleKey, maxLength: 20, size: 'max' }),
});
const scenario = fc.record({
  foreign: state,
  protocols: fc.array(fc.constantFrom('boot', 'static', 'bird', '217'), { minLength: 30, maxLength: 30 }),
  steps: fc.array(state, { minLength: STEPS, maxLength: STEPS }),
});

function foreignCommands({ foreign, protocols }) {
  const word = (name, value) => (value === undefined ? '' : `${name} ${value}`);
  const routes = foreign.routes.slice(0, 12).map((each, i) => {
    const hops = (each.nextHops ?? [])
      .map(({ gateway, weight }) => `nexthop via ${gateway} weight ${weight}`)
      .join(' ');
    const how = [word('via', each.gateway), word('dev', each.dev), word('mtu', each.mtu), hops].join(' ');
    return `ip route add ${each.type ?? ''} ${each.destination} table ${each.table} metric ${each.metric} proto ${protocols[i]} ${how}`;
  });
  // The kernel refuses a rule that an earlier one covers, which only makes for one foreign rule fewer.
  const rules = foreign.rules.map(
    ({ family, priority, table, from, not, iif, fwMark }) =>
      `ip -${family} rule add priority ${priority} ${not ? 'not' : ''} from ${from} ${word('iif', iif)} ${word('fwmark', fwMark)} lookup ${table} || true`,
  );
  return [...routes, ...rules].join('\n');
}

function manifests({ routes, rules }) {
  const tables = TABLES.flatMap((id) => {
    const specs = routes
      .filter(({ table }) => table === id)
      .map((each) => ({ ...each, family: undefined, table: undefined }));
    return specs.length > 0 ? [routingTable(`t${id}`, specs, { ipRoutingTableID: id })] : [];
  });
  const specs = rules.map(({ priority, table, from, not, iif, fwMark }) =>
    rule(priority, { from: [from], not, iif, fwMark }, table),
  );
  return [...tables, specs.length > 0 ? ruleSet('r', specs) : { rules: [] }];
}

function witnessed(found) {
  const family = found.dst.includes(':') ? 6 : 4;
  const hops = found.nexthops ?? (found.type === '1' ? [found] : []);
  return {
    key: keyOf({
      table: found.table,
      destination: found.dst.includes('/') ? found.dst : `${found.dst}/${family === 4 ? 32 : 128}`,
      metric: found.metric ?? 0,
    }),
    type: found.type,
    mtu: found.metrics?.[0].mtu,
    source: found.prefsrc,
    hops: hops.map(({ gateway, dev, weight, flags }) => ({ gateway, dev, weight, onLink: flags.includes('onlink') })),
  };
}

function expected(wanted) {
  const hops = wanted.nextHops ?? (wanted.type ? [] : [wanted]);
  const { gateways } = FAMILIES[wanted.family];
  return {
    key: keyOf(wanted),
    type: TYPES[wanted.type] ?? '1',
    mtu: wanted.mtu,
    source: wanted.source,
    hops: hops.map(({ gateway, dev, weight, onLink }) => ({
      gateway,
      dev: dev ?? gateways[gateway],
      weight,
      onLink: onLink ?? false,
    })),
  };
}

async function look(host) {
  const routes = await allRoutes(host);
  const rules = [];
  for (const family of [4, 6] as const)
    rules.push(...(await allRules(host, family)).map((each) => ({ ...each, family })));
  const split = (ours) => ({
    routes: routes.filter(({ protocol }) => (protocol === '218') === ours),
    rules: rules.filter(({ protocol }) => (protocol === '218') === ours),
  });
  return { ours: split(true), foreign: split(false) };
}

const byKey = (a, b) => a.key.localeCompare(b.key);

test.each(fc.sample(scenario, { seed: SEED, numRuns: HOSTS }).map((each, index) => [index, each]))(
  `on random host %i of seed ${SEED}, the kernel matches each state, foreign entries stay, and a second apply writes nothing`,
  async (_, { foreign, protocols, steps }) => {
    const host = await standardHost();
    await host.sh(foreignCommands({ foreign, protocols }));
    const before = (await look(host)).foreign;
    const taken = new Set(before.routes.map((each) => witnessed(each).key));
    // A route waits for its successor, so a destination that is held by a stranger at one metric is kept at the other.
    const contested = (key) => [...taken].some((other) => other.replace(/ \d+$/, '') === key.replace(/ \d+$/, ''));

    for (const step of [...steps, { routes: [], rules: [] }]) {
      host.write('host.yaml', manifests(step));
      const free = step.routes.filter((each) => !taken.has(keyOf(each)));
      const first = await host.fairlead('apply -f host.yaml -o json');
      expect(first.status, first.stderr).toBe(free.length < step.routes.length ? 1 : 0);
      expect(JSON.parse(first.stdout)).toMatchObject({
        refused: [],
        conflicts: { length: step.routes.length - free.length },
      });

      const { ours, foreign: after } = await look(host);
      expect(after).toEqual(before);
      const waiting = ({ key }) => contested(key) && !free.some((each) => keyOf(each) === key) && first.status === 1;
      expect(
        ours.routes
          .map(witnessed)
          .filter((each) => !waiting(each))
          .sort(byKey),
      ).toEqual(free.map(expected).sort(byKey));
      const found = ours.rules.map((each) =>
        ruleKey({ ...each, from: `${each.src}/${each.srclen}`, not: 'not' in each || undefined, fwMark: each.fwmark }),
      );
      expect(found.toSorted()).toEqual(step.rules.map(ruleKey).sort());
      // Two rules that take the same packets to different tables must stand in the declared order.
      step.rules.forEach((earlier, index) => {
        const rivals = step.rules
          .slice(index + 1)
          .filter((later) => ruleKey({ ...later, table: earlier.table }) === ruleKey(earlier));
        for (const later of rivals) expect(found.indexOf(ruleKey(earlier))).toBeLessThan(found.indexOf(ruleKey(later)));
      });

      expect(await eventsDuring(host, () => host.fairlead('apply -f host.yaml'))).toEqual([]);
    }
  },
);
