// The programs that the quickstart and the tests need: a command that succeeds if one is there, and its package.
// `on` has the package's name under the package managers that call it something else.

export const NETWORK = [
  // BusyBox has an ip and an unshare too, which cannot do the job.
  { probe: 'ip -V', package: 'iproute2', on: { dnf: 'iproute' } },
  { probe: 'unshare --version && nsenter --version', package: 'util-linux', on: { apk: 'util-linux-misc' } },
  { probe: 'setpriv --version', package: 'util-linux', on: { apk: 'setpriv' } },
  { probe: '"${FAIRLEAD_HAPROXY:-haproxy}" -v', package: 'haproxy' },
];

export const BASH = { probe: 'bash --version', package: 'bash' };

export const OPENSSL = { probe: 'openssl version', package: 'openssl' };

export const GIT = { probe: 'git --version', package: 'git' };

/** The guest's kernel comes from apt, so only apt's names matter. */
export const GUEST = [
  { probe: 'qemu-system-x86_64 --version', package: 'qemu-system-x86' },
  { probe: 'kmod --version', package: 'kmod' },
];

/** The benchmark's load generators. wrk exits with 1 even for its version. */
export const LOAD = [
  { probe: 'command -v wrk', package: 'wrk' },
  { probe: 'h2load --version', package: 'nghttp2-client', on: { dnf: 'nghttp2', apk: 'nghttp2', pacman: 'nghttp2' } },
];
