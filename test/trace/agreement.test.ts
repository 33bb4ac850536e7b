import { expect, test } from 'vitest';
import { checkAgreement } from './agreement.ts';

test('trace agrees with ip route get and with a real request', async () => {
  expect(await checkAgreement(1, 6, 4)).toEqual(['200', '302', '404', '503', 'blackhole', 'closed']);
});
