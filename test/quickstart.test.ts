import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { bareHost, BINARY, ROOT, type Host } from './lab/host.ts';

const START = [process.execPath, path.join(ROOT, 'scripts/start.js')];

/** The host stands for the user's machine. Its folder is the home and the temporary folder, and marks each process. */
function on(host: Host, binary = BINARY) {
  return { env: { FAIRLEAD_BINARY: binary, HOME: host.dir, TMPDIR: host.dir } };
}

function processesOf(host: Host) {
  return readdirSync('/proc').filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, 'utf8').includes(`TMPDIR=${host.dir}\0`);
    } catch {
      return false; // It has ended, is another user's, or is no process.
    }
  });
}

async function expectNoTrace(host: Host) {
  await expect.poll(() => processesOf(host)).toEqual([]);
  expect(readdirSync(host.dir)).toEqual([]);
  expect(await host.ip('link')).toMatchObject([{ ifname: 'lo' }]);
  expect(await host.sh('ip netns list; ls /run')).not.toMatch(/^(client|quickstart)\b/m);
}

test('the quickstart shows a lost reply, the plan, the answer and a repair, and leaves no trace', async () => {
  const host = await bareHost();
  const { status, stdout, stderr } = await host.run(START, on(host));
  expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  expect(stdout).toMatch(/no answer from .*\+ rule 32101: .*200 OK: Hello 203\.0\.113\.7.*back within \d+ ms/s);
  await expectNoTrace(host);
});

test('the quickstart fails when the Uplink does not bring the answer', async () => {
  const host = await bareHost();
  const wrongGateway = host.write(
    'fairlead',
    `#!/bin/sh\nsed -i 's|.198.51.100.1]|[198.51.100.2]|' uplink.yaml\nexec node '${BINARY}' "$@"\n`,
  );
  chmodSync(wrongGateway, 0o755);
  const { status, stderr } = await host.run(START, on(host, wrongGateway));
  expect(stderr).toContain('Expected, but not so: Answered through HAProxy');
  expect(status).toBe(1);
});

test.each(['SIGINT', 'SIGKILL'] as const)('the quickstart leaves no trace when %s ends it halfway', async (signal) => {
  const host = await bareHost();
  const quickstart = host.start([...START, '--shell'], on(host));
  await quickstart.printed('ready: following');
  expect(processesOf(host).length).toBeGreaterThan(3);
  await quickstart.stop(signal);
  await expectNoTrace(host);
});

test("the quickstart's shell has fairlead and the client, and takes its background jobs with it", async () => {
  const host = await bareHost();
  const input = `
    sleep 1000 &
    fairlead plan -f live --exit-code && echo "in force"
    client get other.example.com`;
  const { status, stdout } = await host.run([...START, '--shell'], { ...on(host), input });
  expect(stdout).toMatch(/^in force\n503 /m);
  expect(status).toBe(0);
  await expectNoTrace(host);
});
