import { spawnSync } from 'node:child_process';

/** Whether this kernel has 802.1Q. Making a VLAN in a throwaway namespace is the only test that also covers modules. */
export function kernelHasVlans() {
  const asRoot = process.getuid() === 0 ? [] : ['--user', '--map-root-user'];
  const make = 'ip link add trunk type veth peer name far && ip link add link trunk name tagged type vlan id 1';
  return spawnSync('unshare', [...asRoot, '--net', 'sh', '-c', make]).status === 0;
}
