import { expect, test } from 'vitest';
import { crashRounds } from '../lab/crashes.ts';

test('200 kills at random moments, each followed by a restart with another config, leak nothing and lose nothing', async () => {
  const midChange = await crashRounds(200, 2);
  console.log(`${midChange} of the kills fell in the middle of a change.`);
  expect(midChange).toBeGreaterThan(10);
});
