/** Kills the agent at random moments, and restarts it with another config each time. */
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect } from 'vitest';
import { apiOn, OK, startAgent } from './agent.ts';
import { standardHost } from './host.ts';
import { allRoutes, ruleLines } from './routing.ts';

const config = fc.record({
  first: fc.nat(3000),
  routes: fc.integer({ min: 1, max: 9000 }).map((count) => 9001 - count),
  table: fc.constantFrom(100, 200),
  gateway: fc.constantFrom('192.0.2.1', '192.0.2.2'),
  // Routes with a protocol of their own are known only from the state folder, so they are the ones that could leak.
  protocol: fc.constantFrom(undefined, 'static', 'boot'),
  sources: fc.uniqueArray(fc.nat(30)),
});

function expand({ first, routes, table, gateway, protocol, sources }) {
  const to = (n) => `10.${n >> 8}.${n & 255}.0/24`;
  return {
    routes: Array.from({ length: routes }, (_, i) => ({
      to: to(first + i),
      via: gateway,
      table,
      protocol: i % 2 ? protocol : undefined,
    })),
    rules: sources.map((n) => ({ from: `11.${n}.0.0/16`, table })),
  };
}

/** Gives how many of the kills fell between a change's journal and its confirmation. */
export async function crashRounds(rounds: number, seed: number) {
  const host = await standardHost();
  await host.sh('ip route add 172.16.0.0/12 via 192.0.2.1 table 100 proto static');
  const { call } = apiOn(host);
  const numbers = { static: '4', boot: '3' };
  let agent = await startAgent(host);
  let midChange = 0;
  let updateMs = 200;
  for (const [doomed, next, moment] of fc.sample(fc.tuple(config, config, fc.noBias(fc.nat(1000))), {
    seed,
    numRuns: rounds,
  })) {
    const posting = call('POST /update', expand(doomed)).catch(() => undefined);
    await sleep((updateMs * moment) / 1000);
    await agent.stop('SIGKILL');
    await posting;
    midChange += Number(await host.sh('ls state/owners/217 | grep -c undo-unconfirmed || true'));

    agent = await startAgent(host);
    const wanted = expand(next);
    const started = performance.now();
    expect(await call('POST /update', wanted)).toEqual(OK);
    updateMs = performance.now() - started;
    const found = (await allRoutes(host)).map(
      ({ dst, gateway, table, protocol }) => `${dst} ${gateway} ${table} ${protocol}`,
    );
    const expected = wanted.routes.map(
      ({ to, via, table, protocol }) => `${to} ${via} ${table} ${numbers[protocol] ?? 217}`,
    );
    expect(found.sort()).toEqual([...expected, '172.16.0.0/12 192.0.2.1 100 4'].sort());
    expect((await ruleLines(host)).sort()).toEqual(
      wanted.rules.map(({ from, table }) => `32000: from ${from} lookup ${table} proto 217`).sort(),
    );
  }
  return midChange;
}
