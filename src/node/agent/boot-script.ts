/** The script that networkd-dispatcher runs at boot, so that the routing is back before the agent is. */
import { mkdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { familyOf, formatIp, formatPrefix } from '../../api/ip.ts';
import type { Route, Rule } from '../../netlink/entries.ts';
import { entryKey, shellQuote } from '../describe.ts';
import type { Host, Survey, Target } from '../host.ts';
import type { Vlan } from '../model.ts';
import { vlanAlias } from '../ownership.ts';
import { hasGateway } from '../plan/routes.ts';
import { RouteIndex } from '../route-index.ts';
import { removeFile, writeAtomically } from '../state/files.ts';
import type { OwnerRecord } from '../state/record.ts';

export const BOOT_SCRIPT_PATH = '/etc/networkd-dispatcher/routable.d/00-ipruler';

type Word = string | number;

const HEAD = `#!/bin/sh
# Written by Fairlead, which overwrites any edit.
# It runs whenever a link becomes routable, until it has once succeeded in this boot.
lock=/var/run/networkd-dispatcher-routable.lock
[ -e "$lock" ] && exit 0
export PATH="$PATH:/usr/sbin:/sbin" LC_ALL=C

restore() {
`;

const TAIL = `}

errors=$(restore 2>&1 | grep -v -e 'File exists' -e 'already exists' -e '^Command failed')
if [ -n "$errors" ]; then
  printf '%s\\n' "$errors" >&2
  exit 1
fi
: >"$lock"
`;

function command(words: readonly Word[]): string {
  return `ip ${words.map(String).map(shellQuote).join(' ')}`;
}

/** The alias is set only on a link that this script has just made. */
function vlanLines({ name, parent, id, protocol }: Vlan, ownerId: number): string[] {
  const add = command(['link', 'add', 'link', parent, 'name', name, 'type', 'vlan', 'protocol', protocol, 'id', id]);
  const set = ['link', 'set', 'dev', name];
  return [`${add} && ${command([...set, 'alias', vlanAlias(ownerId)])}`, command([...set, 'up'])];
}

/** `add`, never `replace`, so that it overwrites nobody's route. It has the fields that an ipruler config can give. */
function routeWords(route: Route, inKernel: Route | undefined): Word[] {
  const { gateway, onLink, dev = onLink ? inKernel?.nextHops[0]?.dev : undefined } = route.nextHops[0] ?? {};
  return [
    ...['route', 'add', formatPrefix(route), 'table', route.table, 'protocol', route.protocol],
    ...(familyOf(route.address) === 4 ? ['scope', route.scope] : []),
    ...(gateway === undefined ? [] : ['via', formatIp(gateway)]),
    ...(dev === undefined ? [] : ['dev', dev]),
    ...(onLink && dev !== undefined ? ['onlink'] : []),
  ];
}

function ruleLine({ family, priority, from, table, protocol }: Rule): string {
  const source = from ? formatPrefix(from) : 'all';
  return command([
    `-${family}`,
    'rule',
    'add',
    'priority',
    priority,
    'from',
    source,
    'table',
    table,
    'protocol',
    protocol,
  ]);
}

/** One `ip` takes all the routes that it can: its batch format cannot quote every name. */
function routeLines(routes: readonly (readonly Word[])[]): string[] {
  const isPlain = (words: readonly Word[]): boolean => words.every((word) => /^[\w.:/-]+$/.test(String(word)));
  const batch = routes.filter(isPlain).map((words) => words.join(' '));
  const singles = routes.filter((words) => !isPlain(words)).map(command);
  return batch.length === 0 ? singles : singles.concat("ip -force -batch - <<'ROUTES'", batch, 'ROUTES');
}

/** Routes are those declared, but for any that a probe has yet to vouch for. Rules come from the kernel, which knows the priorities of adopted ones. */
export function bootScript(
  { target: { desired }, kernel }: Survey,
  { id: ownerId, unproven }: OwnerRecord,
): string | undefined {
  const untried = new Set(unproven);
  const routes = desired.routes.all.filter(
    (entry) => untried.size === 0 || !untried.has(entryKey({ kind: 'route', entry })),
  );
  const present = new RouteIndex(kernel.routes);
  const linesFor = (some: readonly Route[]): string[] =>
    routeLines(some.map((route) => routeWords(route, present.get(route))));
  const lines = desired.vlans
    .flatMap((vlan) => vlanLines(vlan, ownerId))
    .concat(
      linesFor(routes.filter((route) => !hasGateway(route))),
      linesFor(routes.filter(hasGateway)),
      kernel.rules.filter(({ protocol }) => protocol === ownerId).map(ruleLine),
    );
  return lines.length === 0 ? undefined : `${HEAD}${lines.join('\n')}\n${TAIL}`;
}

export async function saveBootScript(file: string, host: Host, target: Target): Promise<void> {
  const script = bootScript(await host.survey(target), host.record);
  if (script === undefined) return removeFile(file);
  if (script === (await readFile(file, 'utf8').catch(() => undefined))) return;
  await mkdir(path.dirname(file), { recursive: true });
  await writeAtomically(file, script, 0o755);
}
