/** One cluster's life, from the README's first command to an uninstall, and then under the platform. The steps run in this order. */
import { beforeEach } from 'vitest';
import { describeCluster } from './site.ts';
import './steps/install.ts';
import './steps/ipruler.ts';
import './steps/upgrade.ts';
import './steps/shards.ts';
import './steps/uplinks.ts';
import './steps/trace.ts';
import './steps/uninstall.ts';
import './steps/platform.ts';

// These change the nodes' network plugin and containerd's settings, which only the lab's nodes have in a known state.
if (process.env.E2E_LAB) {
  await import('./steps/self-update.ts');
  await import('./steps/registry.ts');
  await import('./steps/cni-migration.ts');
}
await import('./steps/platform-uninstall.ts');

beforeEach(({ onTestFailed }) => onTestFailed(async () => console.error(await describeCluster())));
