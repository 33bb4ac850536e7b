import { expect, test } from 'vitest';
import { checkAgreement } from '../trace/agreement.ts';

test('trace agrees with ip route get and with a real request, for every kind of answer', async () => {
  expect(await checkAgreement(2, 40, 5)).toEqual(['200', '302', '404', '503', 'astray', 'blackhole', 'closed']);
});
