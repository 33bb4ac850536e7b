/** Clients outside the cluster. */
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished } from 'vitest';
import { Process } from '../lab/process.ts';
import { save, scratch } from './site.ts';

/** The body of a 200, and otherwise the status or the error's code. With `ca`, it speaks TLS. */
export async function visit(site: string, options: https.RequestOptions) {
  const common = { headers: { host: site }, servername: site, agent: false, signal: AbortSignal.timeout(20_000) };
  try {
    const [response] = await once((options.ca ? https : http).get({ ...common, ...options }), 'response');
    const body = await text(response);
    return response.statusCode === 200 ? body.trim() : response.statusCode;
  } catch (error) {
    return error.code;
  }
}

export const HELLO = /^Hello from hello-/;

/** Sends requests with no retry, on new and on kept connections, until the function that it gives is called. */
export function load(site: string, targets: https.RequestOptions[]) {
  const answers: (string | number)[] = [];
  let running = true;
  const clients = targets.flatMap((target) =>
    [false, true].map(async (keepAlive) => {
      const agent = new (target.ca ? https : http).Agent({ keepAlive });
      for (; running; await sleep(40)) answers.push(await visit(site, { ...target, agent }));
      agent.destroy();
    }),
  );
  const end = async () => {
    running = false;
    await Promise.all(clients);
    const pods = new Set(answers.filter((answer) => HELLO.test(String(answer))));
    return { sent: answers.length, pods: pods.size, failures: answers.filter((answer) => !pods.has(answer)) };
  };
  onTestFinished(async () => void (await end()));
  return end;
}

/** A HAProxy that passes connections to the nodes whose router is ready, and never tries a second one. */
export async function loadBalancer(addresses: string[], site: string) {
  const socketOf = (port: number) => path.join(scratch, `${port}.sock`);
  const listen = (port: number) => `
listen port${port}
  bind unix@${socketOf(port)}
  balance roundrobin
  option httpchk GET /healthz/ready
${addresses.map((address, n) => `  server node${n} ${address}:${port} check port 1936 inter 1s fall 2 rise 1`).join('\n')}`;
  const timeouts = ['connect', 'check', 'client', 'server'].map((name) => `  timeout ${name} 20s`).join('\n');
  const config = `global\n  maxconn 100\ndefaults\n  mode tcp\n  retries 0\n${timeouts}${listen(80)}${listen(443)}\n`;
  const haproxy = new Process([process.env.FAIRLEAD_HAPROXY ?? 'haproxy', '-db', '-f', save('balancer.cfg', config)]);
  onTestFinished(async () => void (await haproxy.stop('SIGKILL')));
  // A server counts as up until its first check.
  const idle = (await Promise.all(addresses.map((host) => visit(site, { host })))).filter(
    (answer) => !HELLO.test(answer),
  );
  await expect.poll(() => haproxy.stderr.split(' is DOWN').length - 1).toBe(2 * idle.length);
  await expect.poll(() => visit(site, { socketPath: socketOf(80) })).toMatch(HELLO);
  return { http: { socketPath: socketOf(80) }, https: { socketPath: socketOf(443) } };
}
