// Makes a Debian root with this machine's Node in it.
import { spawnSync } from 'node:child_process';
import { fail } from '../failure.js';

const SUITE = 'trixie';

/** The mirrors that this machine uses, if it runs Debian. With none, mmdebstrap takes its own defaults. */
function sources() {
  const query = ['indextargets', '--format', '$(REPO_URI) $(RELEASE)', 'Origin: Debian', 'Identifier: Packages'];
  const lines = spawnSync('apt-get', query, { encoding: 'utf8' }).stdout?.split('\n') ?? [];
  const mirrors = lines.flatMap((line) => {
    const [, url, pocket = ''] = /^(\S+) [a-z]+(-updates|-security)?$/.exec(line) ?? [];
    return url ? [`deb ${url} ${SUITE}${pocket} main`] : [];
  });
  return [...new Set(mirrors)];
}

/** Writes it as a tar. `hooks` are mmdebstrap's, and run once Node is in place. */
export function makeDebian(tar, { variant, packages, hooks = [] }) {
  const steps = [
    `upload ${JSON.stringify(process.execPath)} /usr/local/bin/node`,
    'chmod 755 "$1"/usr/local/bin/node',
    ...hooks,
    // mmdebstrap copies these from this machine.
    'rm -f "$1"/etc/hostname "$1"/etc/resolv.conf',
  ];
  const args = [
    ...(process.stderr.isTTY ? [] : ['--quiet']),
    `--variant=${variant}`,
    `--include=${packages.join(',')}`,
    ...['doc', 'info', 'locale', 'man'].map((folder) => `--dpkgopt=path-exclude=/usr/share/${folder}/*`),
    '--dpkgopt=path-include=/usr/share/doc/*/copyright',
    ...steps.map((step) => `--customize-hook=${step}`),
  ];
  const { status } = spawnSync('mmdebstrap', [...args, SUITE, tar, ...sources()], { stdio: ['ignore', 2, 2] });
  if (status !== 0) {
    fail(
      "mmdebstrap could not build the image's Debian. It needs a Debian mirror, a Node that is built for glibc, and " +
        'root or an entry in /etc/subuid. With a container engine, build the Containerfile instead.',
    );
  }
}
