// A fresh network namespace for each measurement.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { BINARY } from '../scripts/checkout.js';
import { UNSHARE } from '../scripts/namespaces.js';

export const FAIRLEAD = [process.execPath, BINARY];
export const DIE_WITH_PARENT = ['setpriv', '--pdeathsig=KILL'];

const SET_UP = `ip link set lo up; ip link add eth0 up type veth peer name far0; ip link set far0 up
  ip address add 192.0.2.10/24 dev eth0; echo up; exec cat`;

/** Resolves when a stream has printed some text. */
export function printed(stream, wanted) {
  let all = '\n';
  return new Promise((resolve, reject) => {
    const onEnd = () => reject(new Error(`"${wanted}" never came:\n${all}`));
    const onData = (data) => {
      if ((all += data).includes(wanted)) resolve(void stream.off('data', onData).off('end', onEnd).resume());
    };
    stream.on('data', onData).on('end', onEnd);
  });
}

export async function withHost(scratch, use) {
  const holder = spawn(UNSHARE[0], [...UNSHARE.slice(1), 'sh', '-ec', SET_UP]);
  await printed(holder.stdout, 'up');
  const user = process.getuid() === 0 ? [] : ['--user', '--preserve-credentials'];
  const enter = ['nsenter', '--target', String(holder.pid), ...user, '--net'];
  const children = [holder];
  // Extra certificates would add a tenth of a second to each start of Node, and nothing here needs them.
  const base = { ...process.env, SSH_CONNECTION: undefined, NODE_EXTRA_CA_CERTS: undefined };
  const stateDir = mkdtempSync(path.join(scratch, 'state-'));
  const start = (command, env = {}, stdio = 'pipe') => {
    const options = { env: { ...base, FAIRLEAD_STATE_DIR: stateDir, ...env }, stdio };
    children.push(spawn(enter[0], [...enter.slice(1), ...command], options));
    return children.at(-1);
  };
  const run = async (command) => {
    const started = performance.now();
    const child = start(command);
    const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
    if (status !== 0) throw new Error(`${command.join(' ')} exited with ${status}: ${stderr}`);
    return { ms: performance.now() - started, stdout, stderr };
  };
  const expectRoutes = async (count) => {
    const { stdout } = await run(['sh', '-c', 'ip -4 route show table 100 | wc -l']);
    if (Number(stdout) !== count) throw new Error(`table 100 has ${stdout.trim()} routes, not ${count}`);
  };
  const startAgent = async (config, env) => {
    const agent = start([...FAIRLEAD, 'agent'], { MODE: 'ConfigBased', CONFIG_PATH: config, ...env });
    await printed(agent.stderr, 'ready: ');
    return agent;
  };
  const write = (name, content) => {
    const file = path.join(stateDir, name);
    writeFileSync(`${file}~`, content);
    renameSync(`${file}~`, file);
    return file;
  };
  const listens = async (port, child) => {
    while (!(await run(['ss', '-Hltn', `sport = ${port}`])).stdout) {
      if (child.exitCode !== null) throw new Error(`nothing listens on port ${port}: ${await text(child.stderr)}`);
      await sleep(20);
    }
  };
  try {
    return await use({ enter, start, run, write, listens, expectRoutes, startAgent });
  } finally {
    for (const child of children) child.kill('SIGKILL');
    // The kernel frees a namespace's routes in the background, which would slow the next measurement.
    await sleep(1000);
  }
}

export function residentMiB({ pid }, field = 'VmRSS') {
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;
}

/** Of all its threads, in ticks of 10 ms. */
export function cpuMs({ pid }) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return 10 * (Number(fields[11]) + Number(fields[12]));
}
