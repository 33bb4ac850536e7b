// The programs that the quickstart and the tests need: a command that succeeds if one is there, and its package.
// `on` has the package's name under the package managers that call it something else. `service` marks a package
// that comes with a service of the same name.

export const NETWORK = [
  // BusyBox has an ip and an unshare too, which cannot do the job.
  { probe: 'ip -V', package: 'iproute2', on: { dnf: 'iproute' } },
  { probe: 'unshare --version && nsenter --version', package: 'util-linux', on: { apk: 'util-linux-misc' } },
  { probe: 'setpriv --version', package: 'util-linux', on: { apk: 'setpriv' } },
  { probe: '"${FAIRLEAD_HAPROXY:-haproxy}" -v', package: 'haproxy', service: true },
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

/** These two are tried only with apt. */
export const IMAGE = [
  { probe: 'command -v mmdebstrap', package: 'mmdebstrap' },
  { probe: 'test -e /usr/share/keyrings/debian-archive-keyring.gpg', package: 'debian-archive-keyring' },
  ...(process.getuid() === 0 ? [] : [{ probe: 'command -v newuidmap', package: 'uidmap' }]),
];

export const PLATFORM = [
  { probe: 'iptables --version', package: 'iptables' },
  {
    probe: 'docker-registry --version',
    package: 'docker-registry',
    on: { dnf: 'docker-distribution', pacman: 'distribution' },
    service: true,
  },
];

export const NODES = [
  { probe: 'containerd --version', package: 'containerd', service: true },
  { probe: 'runc --version', package: 'runc' },
  { probe: 'test -x /usr/lib/cni/bridge', package: 'containernetworking-plugins' },
  ...PLATFORM,
];

export const HOOKS = [
  { probe: 'jq --version', package: 'jq' },
  {
    probe: "/usr/bin/python3 -c 'import yaml'",
    package: 'python3-yaml',
    on: { dnf: 'python3-pyyaml', apk: 'py3-yaml', pacman: 'python-yaml' },
  },
];

export const CURL = { probe: 'curl --version', package: 'curl' };

export const BUILDAH = { probe: 'buildah --version', package: 'buildah' };
