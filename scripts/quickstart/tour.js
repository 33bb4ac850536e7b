// The quickstart's steps. Each command that is shown is run, and each claim is checked against the kernel or a request.
import { exec } from 'node:child_process';
import { mkdirSync, renameSync } from 'node:fs';
import { Daemon } from './daemon.js';
import { check, heading, print, prompt } from './narration.js';

const MAP = `
                     ┌─ eth0 192.0.2.10 ───── first provider (the default route)
shop ── HAProxy ── host
                     └─ eth1 198.51.100.10 ── second provider ── client 203.0.113.7`;
const REQUEST = 'client get http://shop.example.com/';

/** Never synchronous: the shop answers from this process. */
function run(command) {
  return new Promise((resolve) =>
    exec(command, (error, stdout, stderr) => resolve({ ok: !error, output: stdout + stderr })),
  );
}

async function show(command) {
  prompt(command);
  const result = await run(command);
  print(result.output);
  return result;
}

/** The IPv4 packets that have reached the first provider. */
async function strayPackets() {
  const { output } = await run('nsenter --net=/run/netns/first cat /proc/net/snmp');
  const [names, values] = output.split('\n').map((line) => line.split(' '));
  return Number(values[names.indexOf('InReceives')]);
}

async function serveShop() {
  heading('1. Serve the shop, with no Uplink yet');
  mkdirSync('live');
  renameSync('shop.yaml', 'live/shop.yaml');
  await show('ls live');
  const daemon = new Daemon(['run', '-f', 'live', '--node-name', 'edge-1']);
  await daemon.logged(/ready: /);
  return daemon;
}

async function loseReply() {
  heading('2. A client on the second uplink gets no answer');
  const before = await strayPackets();
  const request = await show(REQUEST);
  const trace = await show('fairlead trace http://shop.example.com/ --from 203.0.113.7 --to 198.51.100.10 -f live');
  check(
    !request.ok && !trace.ok && trace.output.includes('leaves by eth0') && (await strayPackets()) > before,
    'The request came in on eth1. The reply left by eth0, and the first provider dropped it.',
  );
}

async function addUplink(daemon) {
  heading('3. Plan an Uplink, then hand it to the running Fairlead');
  await show('fairlead plan -f live -f uplink.yaml');
  await show('mv uplink.yaml live/');
  await daemon.logged(/added rule 32101/);
  const before = await strayPackets();
  const request = await show(REQUEST);
  check(
    request.ok && request.output.includes('Hello 203.0.113.7') && (await strayPackets()) === before,
    'Answered through HAProxy: the reply left the way the request came.',
  );
}

async function repairDrift(daemon) {
  heading('4. Delete the route by hand');
  const started = performance.now();
  const deletion = await show('ip route del default table 10000');
  await daemon.logged(/route (default|0\.0\.0\.0\/0)/);
  const elapsed = Math.ceil(performance.now() - started);
  const table = await run('ip route show default table 10000');
  check(
    deletion.ok && table.output.includes('via 198.51.100.1 ') && (await run(REQUEST)).ok,
    `The route was back within ${elapsed} ms, and the client still gets its answer.`,
  );
}

/** Gives the daemon, which is still running. */
export async function tour() {
  heading('A host with two uplinks, in throwaway namespaces, routed from a copy of examples/quickstart');
  print(MAP);
  const daemon = await serveShop();
  await loseReply();
  await addUplink(daemon);
  await repairDrift(daemon);
  return daemon;
}
