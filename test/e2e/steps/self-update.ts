import { readFileSync } from 'node:fs';
import path from 'node:path';
import semver from 'semver';
import { expect, test } from 'vitest';
import { VERSION } from '../../../scripts/checkout.js';
import { buildChannelImage } from '../../../scripts/image/image.js';
import { appendFiles, changeSettings, isReady, UPGRADE } from '../platform.ts';
import { apply, get, list, REGISTRY, scratch, setting, sh } from '../site.ts';

const [GOOD, BAD] = [semver.inc(VERSION, 'patch')!, semver.inc(VERSION, 'minor')!];
const IMAGE = `${REGISTRY}/fairlead:v${GOOD}`;
const CONTROLLER = 'deployment/deckhouse -n d8-system';

const phases = async () =>
  Object.fromEntries((await list('deckhousereleases')).map(({ metadata, status }) => [metadata.name, status?.phase]));
const images = async (pods: string) => (await list(`pods ${pods}`)).map(({ spec }) => spec.containers[0].image);
const message = async (version: string) => (await get(`deckhouserelease/v${version}`)).status?.message;

async function announce(version: string, channel: string) {
  const layout = await buildChannelImage(path.join(scratch, version), version);
  for (const tag of [`v${version}`, channel])
    await sh(`crane push ${layout} ${REGISTRY}/fairlead/release-channel:${tag}`);
}

test('the platform updates itself and its modules to a second image from its channel, which a helm upgrade keeps', async () => {
  const inPod = `kubectl exec ${CONTROLLER} -c deckhouse --`;
  const [before, after] = [VERSION, GOOD].map((version) => `version: "${version}"`);
  const chunk = (await sh(`${inPod} grep -rlF '${before}' /usr/local/lib/fairlead/dist/chunks`)).trim();
  const raised = (await sh(`${inPod} cat ${chunk}`)).replace(before, after);
  await appendFiles('fairlead:modules', { [chunk]: raised }, `fairlead:v${GOOD}`);
  await announce(GOOD, 'stable');
  const stringData = { address: REGISTRY, path: '/fairlead', ca: readFileSync(setting('SSL_CERT_FILE'), 'utf8') };
  const metadata = { name: 'deckhouse-registry', namespace: 'd8-system' };
  await apply({ apiVersion: 'v1', kind: 'Secret', metadata, stringData });
  await changeSettings({ releaseChannel: 'Stable' });

  await expect.poll(phases).toEqual({ [`v${VERSION}`]: 'Superseded', [`v${GOOD}`]: 'Deployed' });
  await expect.poll(() => images('-n d8-system')).toEqual([IMAGE, IMAGE, IMAGE, IMAGE]);
  expect(await sh(`${inPod} fairlead --version`)).toBe(`${GOOD}\n`);
  await expect.poll(() => images('-n d8-static-routing-manager -l app=fairlead-routing-agent')).toContain(IMAGE);
  const { generation } = (await get(CONTROLLER)).metadata;
  await sh(UPGRADE);
  expect((await get(CONTROLLER)).metadata.generation).toBe(generation);
});

test('a minor release waits for approval, and goes back to the one before when its image does not start', async () => {
  await appendFiles(`fairlead:v${GOOD}`, { 'usr/local/bin/fairlead': '#!/bin/sh\nexit 1' }, `fairlead:v${BAD}`);
  await announce(BAD, 'alpha');
  await changeSettings({ releaseChannel: 'Alpha' });
  await expect.poll(() => message(BAD)).toMatch(/^Waits for approval/);

  const deadline = (seconds: number) =>
    sh(`kubectl patch ${CONTROLLER} -p '{"spec": {"progressDeadlineSeconds": ${seconds}}}'`);
  await deadline(5);
  await sh(`kubectl annotate deckhouserelease/v${BAD} release.deckhouse.io/approved=true`);
  await expect.poll(() => message(BAD)).toMatch(/^It was rolled back: its pods did not become ready/);
  await deadline(600);
  await expect.poll(() => images('-n d8-system -l app=deckhouse')).toEqual([IMAGE, IMAGE]);
  await expect.poll(phases).toMatchObject({ [`v${GOOD}`]: 'Deployed', [`v${BAD}`]: 'Suspended' });
  await changeSettings({ releaseChannel: null });
  await isReady('static-routing-manager');
});
