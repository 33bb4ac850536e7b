import { expect, test } from 'vitest';
import { boundNodes } from './uplink-status.ts';

test('the status of thousands of talkative nodes fits in etcd, and keeps the node that is not ready', () => {
  const nodes = Array.from({ length: 3000 }, (_, index) => ({
    name: `${'n'.repeat(59)}${1000 + index}`,
    ready: index < 2999,
    addresses: Array<string>(100).fill('2001:db8:1111:2222:3333:4444:5555:6666'),
    message: 'x'.repeat(5000),
  }));
  const bounded = boundNodes(nodes);
  expect(JSON.stringify(bounded).length).toBeLessThan(800_000);
  expect(bounded).toHaveLength(1000);
  expect(bounded.at(-1)).toMatchObject({ ready: false, message: 'x'.repeat(400) });
});
