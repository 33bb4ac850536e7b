// Installs missing programs with the system's package manager.
import { spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fail } from '../failure.js';

/** The commands that install `names`, for each package manager. */
const INSTALL = {
  'apt-get': (names, services) => [
    'apt-get update -qq',
    `env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends ${names.join(' ')}`,
    // Only Debian's family starts a service on installing it. Fairlead and its tests run their own.
    ...services.flatMap((name) => [`invoke-rc.d ${name} stop`, `update-rc.d ${name} disable`]),
  ],
  dnf: (names) => [`dnf install -y ${names.join(' ')}`],
  apk: (names) => [`apk add ${names.join(' ')}`],
  pacman: (names) => [`pacman -S --needed --noconfirm ${names.join(' ')}`],
  zypper: (names) => [`zypper --non-interactive install ${names.join(' ')}`],
};

const succeeds = (script) => spawnSync('sh', ['-c', script]).status === 0;

async function agreed() {
  process.stdout.write('Run these? [y/N] ');
  for await (const answer of createInterface({ input: process.stdin })) return /^y(es)?$/i.test(answer.trim());
  return false;
}

export async function installPrograms(programs) {
  const missing = programs.filter(({ probe }) => !succeeds(probe));
  if (missing.length === 0) return;

  const manager = Object.keys(INSTALL).find((name) => succeeds(`command -v ${name}`));
  const names = [...new Set(missing.map((program) => program.on?.[manager] ?? program.package))];
  const byHand = `Install ${names.join(', ')}, and then run this again.`;
  if (!manager) fail(`Found none of the package managers ${Object.keys(INSTALL).join(', ')}. ${byHand}`);

  const sudo = process.getuid() === 0 ? '' : 'sudo ';
  const services = missing.filter(({ service }) => service).map((program) => program.package);
  const commands = INSTALL[manager](names, services).map((command) => sudo + command);
  console.log(`This machine lacks ${names.join(', ')}. To install:\n\n  ${commands.join('\n  ')}\n`);
  if (sudo && !succeeds('command -v sudo')) fail(`That takes root, and there is no sudo. ${byHand}`);
  if (process.stdin.isTTY && !(await agreed())) fail(`Nothing was installed. ${byHand}`);

  // The probes judge the result: one unreachable repository fails an update, though the install then works.
  for (const command of commands) spawnSync('sh', ['-c', command], { stdio: 'inherit' });
  const broken = missing.find(({ probe }) => !succeeds(probe));
  if (broken) fail(`The install did not work: ${broken.probe} still fails. ${byHand}`);
}
