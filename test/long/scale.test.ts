import { expect, test } from 'vitest';
import { BINARY, standardHost } from '../lab/host.ts';
import { need } from '../lab/process.ts';
import { routingTable } from '../lab/routing.ts';

test('a million routes from ten files go in behind a progress bar, settle, and roll back', async () => {
  need('script', 'bsdutils');
  const host = await standardHost();
  for (let file = 0; file < 10; file++) {
    const rows = Array.from(
      { length: 100_000 },
      (_, i) =>
        `  - {destination: ${10 + 2 * file + (i >> 16)}.${(i >> 8) & 255}.${i & 255}.0/24, gateway: 192.0.2.1}\n`,
    );
    const { apiVersion } = routingTable('', []);
    host.write(
      `in/${file}.yaml`,
      `apiVersion: ${apiVersion}\nkind: RoutingTable\nmetadata: {name: t${file}}\nspec:\n  nodeSelector: {}\n  ipRoutingTableID: 100\n  routes:\n${rows.join('')}`,
    );
  }
  const count = async () => Number(await host.sh('ip route show table 100 | wc -l'));
  const { status, stdout } = await host.start([
    'script',
    '-qec',
    `'${process.execPath}' '${BINARY}' apply -f in`,
    '/dev/null',
  ]).done;
  expect({ status, stdout }).toEqual({
    status: 0,
    stdout: expect.stringMatching(/Applying █+░+ \d+% [\d,]+\/1,000,000[^]*1,000,000 added/),
  });
  expect(await count()).toBe(1_000_000);
  expect((await host.fairlead('plan -f in --exit-code')).status).toBe(0);
  expect((await host.fairlead('rollback')).status).toBe(0);
  expect(await count()).toBe(0);
});
