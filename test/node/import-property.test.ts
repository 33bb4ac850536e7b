/** Random routing made with `ip`, then imported and adopted. To `ip`, nothing may differ but the marks. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { standardHost, type Host } from '../lab/host.ts';
import { allRoutes, allRules } from '../lab/routing.ts';

const SEED = Number(process.env.SEED ?? 20_269);
const HOSTS = Number(process.env.PROPERTY_HOSTS ?? 4);
const FAMILIES = {
  4: {
    prefixes: ['0.0.0.0/0', '0.0.0.0/1', '10.0.0.0/8', '10.0.0.0/24', '11.0.0.0/8', '203.0.113.7/32'],
    hops: ['via 192.0.2.1', 'via 192.0.2.2', 'via 198.18.0.1', 'via 100.64.0.1 dev eth1 onlink'],
    source: '192.0.2.10',
  },
  6: {
    prefixes: ['::/0', '8000::/1', '2001:db8:a::/48', '2001:db8:a::/64', '2001:db8:b::7/128'],
    hops: ['via 2001:db8::1', 'via 2001:db8:1::1', 'via fe80::1 dev eth0', 'via 2001:db8:f::1 dev eth1 onlink'],
    source: '2001:db8::10',
  },
};

const oneOf = fc.constantFrom;
const sometimes = (oneIn: number, ...texts: string[]) =>
  fc.oneof({ weight: oneIn - 1, arbitrary: fc.constant('') }, { weight: 1, arbitrary: oneOf(...texts) });
const words = (...parts) => fc.tuple(...parts).map((all) => all.join(' '));
const table = oneOf('table 100', 'table 254', 'table 253', 'table 4000000000');

function routes(family: 4 | 6, awkward: boolean) {
  const { prefixes, hops, source } = FAMILIES[family];
  const weighted = fc.record({ hop: oneOf(...hops), weight: oneOf(1, 2, 256) });
  const multipath = fc
    .uniqueArray(weighted, { minLength: 2, selector: ({ hop }) => hop })
    .map((list) => list.map(({ hop, weight }) => `nexthop ${hop} weight ${weight}`).join(' '));
  const key = words(
    oneOf(...prefixes),
    table,
    sometimes(2, 'metric 1', 'metric 1024', 'metric 4294967295'),
    oneOf('proto boot', 'proto static', ...(awkward ? ['proto bird', 'proto 217'] : [])),
  );
  const extras = words(
    sometimes(3, `src ${source}`),
    sometimes(3, 'mtu 1280', 'mtu 1400'),
    awkward ? sometimes(5, 'advmss 1200', 'realm 5', family === 4 ? 'tos 0x10' : 'pref high') : oneOf(''),
  );
  const route = fc.oneof(
    words(key, extras, oneOf(...hops, 'dev eth0', 'dev eth1')),
    words(key, extras, multipath),
    words(oneOf('blackhole', 'unreachable', 'prohibit', 'throw'), key),
  );
  return words(oneOf(awkward ? 'route append' : 'route add'), route);
}

function rules(family: 4 | 6, awkward: boolean) {
  const { prefixes } = FAMILIES[family];
  return words(
    oneOf('rule add priority 100', 'rule add priority 200', 'rule add priority 40000'),
    sometimes(8, 'not'),
    sometimes(2, ...prefixes.map((prefix) => `from ${prefix}`)),
    sometimes(3, ...prefixes.map((prefix) => `to ${prefix}`)),
    sometimes(4, 'fwmark 1', 'fwmark 0x20/0xf0', 'fwmark 0/0xff'),
    sometimes(6, 'iif eth0', 'iif lo', 'iif 010'),
    sometimes(8, 'oif eth1', 'oif null'),
    sometimes(8, 'tos 0x10'),
    sometimes(8, 'ipproto 6', 'ipproto 17'),
    sometimes(8, 'sport 80', 'sport 1000-2000'),
    sometimes(8, 'dport 443', 'dport 1-65534'),
    sometimes(8, 'uidrange 0-0', 'uidrange 1000-2000'),
    awkward ? fc.oneof(table, table, table, oneOf('prohibit', 'table 100 suppress_prefixlength 0')) : table,
    sometimes(3, 'protocol static', ...(awkward ? ['protocol bird'] : [])),
  );
}

function scenario(awkward: boolean) {
  const many = (arbitrary) => fc.array(arbitrary, { minLength: 30, maxLength: 30 });
  const batch = (family: 4 | 6) => fc.tuple(many(routes(family, awkward)), many(rules(family, awkward)));
  return fc.tuple(batch(4), batch(6)).map((batches) => batches.map((batch) => `${batch.flat().join('\n')}\n`));
}

async function witness(host: Host) {
  return { routes: await allRoutes(host), rules: [await allRules(host, 4), await allRules(host, 6)] };
}

const unmarked = (entry) => JSON.stringify({ ...entry, protocol: undefined });
const isAdopted = ({ protocol }) => protocol === '218';
const eachOnce = (entries) => [...new Set(entries.map(unmarked))];

/** Where the kernel sends some packets, which shows whether the rules are still in an order that means the same. */
async function ways(host: Host) {
  const packets = ['10.0.0.1', '10.9.0.1', '11.0.0.1', '203.0.113.7', '2001:db8:a::1', '2001:db8:b::7', '9000::1'];
  const details = ['', 'mark 1', 'mark 0x21 ipproto 6 dport 443', 'ipproto 17 sport 80 uid 1000'];
  host.write('gets', packets.flatMap((to) => details.map((more) => `route get fibmatch ${to} ${more}\n`)).join(''));
  const { stdout, stderr } = await host.run(['ip', '-N', '-force', '-batch', 'gets']);
  return (stdout + stderr).replace(/ proto \d+/g, '');
}

const cases = [false, true].flatMap((awkward) =>
  fc.sample(scenario(awkward), { seed: SEED, numRuns: HOSTS / 2 }).map((batches) => ({ awkward, batches })),
);

test.each(cases)(`import, adoption and an empty plan (seed ${SEED}, host %#)`, async ({ awkward, batches }) => {
  const host = await standardHost();
  // The kernel takes no route, not even in place of itself, whose gateway the rules have put out of reach.
  await host.sh(`
    for net in 192.0.2.0/24 198.18.0.0/24; do ip rule add priority 1 to $net lookup main; done
    for net in 2001:db8::/64 2001:db8:1::/64; do ip -6 rule add priority 1 to $net lookup main; done`);
  // What the kernel refuses, such as a second route with one key, only makes for one entry fewer.
  for (const [i, batch] of batches.entries())
    await host.run(['ip', ['-4', '-6'][i], '-force', '-batch', host.write('batch', batch)]);
  const [before, waysBefore] = [await witness(host), await ways(host)];
  expect(Math.min(before.routes.length, before.rules.flat().length)).toBeGreaterThan(30);

  const imported = await host.fairlead('import');
  host.write('host.yaml', imported.stdout);
  const applied = await host.fairlead('apply -f host.yaml --adopt');
  expect(applied, imported.stderr).toMatchObject({ status: 0, stderr: '' });
  expect(await host.fairlead('plan -f host.yaml --exit-code')).toMatchObject({ status: 0 });

  const after = await witness(host);
  expect(after.routes.map(unmarked)).toEqual(before.routes.map(unmarked));
  expect(after.rules.map((list) => eachOnce(list).sort())).toEqual(before.rules.map((list) => eachOnce(list).sort()));
  expect(await ways(host)).toBe(waysBefore);
  const all = ({ routes, rules }) => [...routes, ...rules.flat()];
  expect(all(before)).toEqual(expect.arrayContaining(all(after).filter((entry) => !isAdopted(entry))));
  const daemons = (state) => all(state).filter(({ protocol }) => ['12', '217'].includes(protocol));
  expect(daemons(after)).toEqual(daemons(before));
  expect(imported.stderr).toContain(`Imported ${after.routes.filter(isAdopted).length} routes`);
  if (awkward) return;
  expect(all(after).filter((entry) => !isAdopted(entry))).toEqual([]);
  expect(after.rules.map((list) => list.map(unmarked))).toEqual(before.rules.map(eachOnce));
});
