import type { Host } from './host.ts';

/** Runs a boot script with a /run of its own, and says whether it left its mark of being done there. */
export async function runBootScript(host: Host, script: string) {
  const withOwnRun = 'text=$(cat "$0") && mount -t tmpfs run /run && sh -c "$text"; status=$?; ls /run; exit $status';
  const { status, stdout } = await host.run(['unshare', '--mount', 'sh', '-c', withOwnRun, script]);
  return { status, done: stdout.includes('networkd-dispatcher-routable.lock') };
}
