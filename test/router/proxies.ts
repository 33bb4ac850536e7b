/** The proxies that a router can drive, for the tests that all of them must pass. */
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { ROOT, type Host } from '../lab/host.ts';

export const BUILT_IN = 'the built-in HAProxy';
export const TEMPLATE = 'the example template';
export const MANAGED = 'the example template and the ConfigManager';
export const ALL_PROXIES = [BUILT_IN, TEMPLATE, MANAGED];
/** The long suite runs the same files again for the templates. */
export const PROXIES = process.env.WITH_TEMPLATES ? [TEMPLATE, MANAGED] : [BUILT_IN];

export const EXAMPLE = path.join(ROOT, 'examples/templates/haproxy');
const TEMPLATE_ARGS = ` --template ${EXAMPLE}/haproxy-config.template --reload ${EXAMPLE}/reload-haproxy --interval 10ms`;
export const PROXY_ARGS = {
  [BUILT_IN]: '',
  [TEMPLATE]: TEMPLATE_ARGS,
  [MANAGED]: `${TEMPLATE_ARGS} --haproxy-config-manager`,
};

/** Each case with each proxy. */
export const withProxies = <T>(cases: T[]) =>
  cases.flatMap((each) => PROXIES.map((proxy): [T, string] => [each, proxy]));

/** A file of a process, or nothing once it has gone. */
export function procFile(pid: number, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** What a host's commands have started. A daemon has left its parent, but has its variables. */
export function processesOn({ stateDir }: Host) {
  const pids = readdirSync('/proc').map(Number).filter(Boolean);
  return pids.filter((pid) => procFile(pid, 'environ').split('\0').includes(`FAIRLEAD_STATE_DIR=${stateDir}`));
}

export async function endProcessesOn(host: Host) {
  const kill = (pid: number) => {
    try {
      return process.kill(pid, 'SIGKILL');
    } catch {
      return false;
    }
  };
  while (processesOn(host).filter(kill).length > 0) await new Promise(setImmediate);
}

/** The example script's newest HAProxy. */
export function exampleHaproxyOn({ stateDir }: Host) {
  const file = (readdirSync(stateDir, { recursive: true }) as string[]).find((name) =>
    name.endsWith('run/haproxy.pid'),
  );
  return Number(readFileSync(path.join(stateDir, file!), 'utf8'));
}

/** Gives a check that there has been no reload since now, unless the proxy is one that needs one, and then has had it. */
export function watchReloads(router: { proxy: string; stderr: string; haproxies: () => number[] }) {
  const before = router.haproxies();
  return (...reloading: string[]) => {
    const pids = expect(router.haproxies(), router.stderr);
    (reloading.includes(router.proxy) ? pids.not : pids).toEqual(before);
  };
}
