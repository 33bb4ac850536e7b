import { expect, test } from 'vitest';
import { get, list, sh } from '../site.ts';

test('an uninstall of the platform leaves its modules running, and no webhook to refuse requests', async () => {
  await sh('helm uninstall fairlead --wait --timeout 2m');
  expect(await list('validatingwebhookconfigurations -l fairlead.io/webhook-server')).toEqual([]);
  expect(
    (await get('daemonset/fairlead-routing-agent -n d8-static-routing-manager')).status.numberReady,
  ).toBeGreaterThanOrEqual(3);
});
