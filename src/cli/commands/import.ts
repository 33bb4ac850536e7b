import { hostname } from 'node:os';
import { Option, type Command } from 'commander';
import { dump } from 'js-yaml';
import { quote, U32_MAX } from '../../api/fields.ts';
import { didYouMean } from '../../api/near-miss.ts';
import { NetlinkSocket } from '../../netlink/socket.ts';
import { groupDigits } from '../../node/describe.ts';
import type { HostOptions } from '../../node/host.ts';
import { readTableIds } from '../../node/import/host-files.ts';
import { toManifests } from '../../node/import/manifests.ts';
import { readStaticRouting, type Omission, type StaticRouting } from '../../node/import/read.ts';
import { OWNER_IDS, type Owner } from '../../node/ownership.ts';
import { HOSTNAME_LABEL } from '../../node/resolve/node.ts';
import { loadPeers, loadRecord, recordFromJson, type OwnerRecord } from '../../node/state/record.ts';
import { messageOf } from '../../telemetry/errors.ts';
import { listOf, notEmpty } from '../arguments.ts';
import { addExamples, addHostFlags } from '../options.ts';
import { paintFor, printJson, printLines, type Paint } from '../terminal.ts';
import { InvalidUsage } from '../usage.ts';

interface Flags extends HostOptions {
  readonly table?: readonly string[];
  readonly nodeName?: string;
  readonly output: 'yaml' | 'json';
  readonly full?: boolean;
}

const EXAMPLES_PER_REASON = 3;
/** From this depth on, which is that of a next hop or a list of prefixes, a value is written on one line. */
const FLOW_LEVEL = 5;

function tableId(text: string, ids: ReadonlyMap<string, number>): number {
  const id = /^(0x[\da-f]+|\d+)$/i.test(text) ? Number(text) : (ids.get(text) ?? ids.get(text.toLowerCase()));
  if (id !== undefined && id > 0 && id <= U32_MAX) return id;
  const hint = didYouMean(text, ids.keys());
  const message = `must be an ID from 1 to ${U32_MAX} or a name in rt_tables, not ${quote(text)}${hint}`;
  throw new InvalidUsage([{ file: '--table', message }]);
}

/** The state folder may be closed to this user, and the marks alone tell most of it. */
async function loadOwners({ stateDir, ownerId }: Flags): Promise<{ owner: OwnerRecord; peers: Owner[] }> {
  try {
    return { owner: await loadRecord(stateDir, ownerId), peers: await loadPeers(stateDir, ownerId) };
  } catch (error) {
    printLines(process.stderr, [`warning: Fairlead's own routes are told by their marks alone: ${messageOf(error)}`]);
    const peers = Object.values(OWNER_IDS).filter((id) => id !== ownerId);
    return { owner: recordFromJson(ownerId, undefined), peers: peers.map((id) => recordFromJson(id, undefined)) };
  }
}

/** In brackets, kubectl's parser needs quotes around an address such as `::/0`, which YAML itself does not. */
function toYaml(resource: object): string {
  return dump(resource, { noRefs: true, skipInvalid: true, flowLevel: FLOW_LEVEL, lineWidth: -1 }).replace(
    /^ +(?:from: \[|to: \[|- \{gateway: ).*/gm,
    (line) => line.replace(/(?<=[[ ])[\da-f]*:[\da-f:./]+(?=[,\]}])/g, "'$&'"),
  );
}

function counts(routes: number, rules: number): string {
  return Object.entries({ route: routes, rule: rules })
    .filter(([, count]) => count > 0)
    .map(([noun, count]) => `${groupDigits(count)} ${noun}${count === 1 ? '' : 's'}`)
    .join(' and ');
}

function omissionLines(omissions: readonly Omission[], paint: Paint, full: boolean): string[] {
  const size = ({ routes, rules }: Omission): number => routes + rules;
  const sorted = omissions.toSorted((a, b) => Number(b.theirs) - Number(a.theirs) || size(b) - size(a));
  return sorted.flatMap(({ theirs, text, routes, rules, entries }) => {
    const shown = full ? entries : entries.slice(0, EXAMPLES_PER_REASON);
    const more = entries.length > shown.length ? [`and ${groupDigits(entries.length - shown.length)} more`] : [];
    const heading = `${counts(routes, rules)}${theirs ? '' : ':'} ${text}`;
    const details = shown.concat(more).map((line) => paint('dim', `      ${line}`));
    return [`  ${theirs ? heading : paint('yellow', heading)}`].concat(details);
  });
}

function report({ routes, rules, omissions, ownedElsewhere }: StaticRouting, { full = false, ownerId }: Flags): void {
  const paint = paintFor(process.stderr);
  const taken = counts(routes.length, rules.length);
  const heading = omissions.length === 0 ? [] : [full ? 'Left out:' : 'Left out (--full lists each):'];
  const pruned = `warning: owner ${ownerId} has more than this: apply these manifests beside its other files, or the rest is deleted`;
  printLines(process.stderr, [
    ...heading,
    ...omissionLines(omissions, paint, full),
    ...(taken && ownedElsewhere > 0 ? [paint('yellow', pruned)] : []),
    taken ? `Imported ${taken}. To take them over, apply the manifests with --adopt.` : 'Nothing to import.',
  ]);
}

async function importRouting(flags: Flags): Promise<void> {
  const ids = await readTableIds();
  const tables = flags.table && new Set(flags.table.map((text) => tableId(text, ids)));
  if (tables?.size === 0) throw new InvalidUsage([{ file: '--table', message: 'needs an ID or a name' }]);
  const { owner, peers } = await loadOwners(flags);
  const socket = new NetlinkSocket();
  const routing = await readStaticRouting(socket, { owner, peers, tables, full: flags.full === true }).finally(() =>
    socket.close(),
  );
  const node = flags.nodeName ?? owner.node?.labels?.[HOSTNAME_LABEL] ?? owner.node?.name ?? hostname().toLowerCase();
  const items = toManifests(routing, node, new Map([...ids].map(([name, id]) => [id, name])));
  if (flags.output === 'json') printJson({ apiVersion: 'v1', kind: 'List', items });
  else process.stdout.write(items.map(toYaml).join('---\n'));
  report(routing, flags);
}

export function define(command: Command): void {
  command
    .description(
      "Prints this host's static routes and rules as manifests, and changes nothing. What the kernel, DHCP, " +
        'a routing daemon or a container network made is left out, and counted on standard error.',
    )
    .option(
      '--table <id>',
      'only this table and the rules that look it up, by ID or name; repeatable',
      listOf(notEmpty),
    )
    .option('--node-name <name>', 'the node that the manifests select (default: the host name)', notEmpty)
    .addOption(
      new Option('-o, --output <format>', 'the format of the result').choices(['yaml', 'json']).default('yaml'),
    )
    .option('--full', 'list every entry that is left out');
  addHostFlags(command);
  addExamples(command, [
    'fairlead import >host.yaml',
    'sudo fairlead apply -f host.yaml --adopt',
    'fairlead import --table 100 --table main --full',
  ]);
  command.action(importRouting);
}
