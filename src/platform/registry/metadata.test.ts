import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { canaryDelayMs } from '../releases/channel.ts';
import { readAnnouncement } from './metadata.ts';

function read(text: string) {
  const dir = mkdtempSync(path.join(tmpdir(), 'fairlead-metadata-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(path.join(dir, 'version.json'), text);
  return readAnnouncement(dir);
}

test('version.json may be typed loosely, and a version in it keeps its zero', async () => {
  const text =
    '\uFEFF{"version": "1.2.3",\r\n"suspend": "True", "requirements": {"k8s": 1.40}, "disruptions": null, "later": 1}';
  expect(await read(text)).toMatchObject({ version: 'v1.2.3', suspend: true, requirements: { k8s: '1.40' } });
  await expect(read('{"version": "v1.2.3", "Suspend": true}')).rejects.toThrow(/version.json:1:23: .*suspend/);
});

test("a canary's interval is a duration, or Go's nanoseconds", async () => {
  const delay = async (interval: string) => {
    const canary = `{"stable": {"enabled": true, "waves": "1000", "interval": ${interval}}}`;
    return canaryDelayMs(await read(`{"version": "v1.2.3", "canary": ${canary}}`), 'stable', 'cluster');
  };
  const wave = (await delay('"1m"')) / 60_000;
  expect([Number.isInteger(wave), wave > 0 && wave < 1000]).toEqual([true, true]);
  expect(await delay('60000000000')).toBe(wave * 60_000);
});
