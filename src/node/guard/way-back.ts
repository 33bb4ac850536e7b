/** Whether a plan would change how this host answers the SSH session that asks for it. */
import { readFileSync } from 'node:fs';
import { contains, familyOf, formatIp, parsePeerAddress } from '../../api/ip.ts';
import type { Route } from '../../netlink/entries.ts';
import { dumpRoutes } from '../../netlink/routes.ts';
import { describeRoute } from '../describe.ts';
import type { Host, Survey } from '../host.ts';
import { lookUp, routingAfter, type Packet } from '../plan/lookup.ts';

const TCP = 6;

/** sudo clears the environment, but the shell that called it still has the variable. */
function inheritedVariable(name: string, pid: number): string | undefined {
  try {
    const entry = readFileSync(`/proc/${pid}/environ`, 'utf8')
      .split('\0')
      .find((each) => each.startsWith(`${name}=`));
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]);
    return entry?.slice(name.length + 1) ?? (parent > 1 ? inheritedVariable(name, parent) : undefined);
  } catch {
    return undefined; // It has ended, or is not ours to read.
  }
}

/** The replies of the SSH session that this process runs in, if it does. */
export function sshReplies(env: NodeJS.ProcessEnv): Packet | undefined {
  const connection =
    env.SSH_CONNECTION ?? (env.SUDO_USER ? inheritedVariable('SSH_CONNECTION', process.ppid) : undefined);
  const [client = '', clientPort, server = '', serverPort] = connection?.trim().split(/\s+/) ?? [];
  const [destination, source] = [parsePeerAddress(client), parsePeerAddress(server)];
  if (destination === undefined || source === undefined) return undefined;
  return { source, destination, ipProto: TCP, sport: Number(serverPort), dport: Number(clientPort), uid: 0, tos: 0 };
}

function sameWay(before: Route, after: Route | undefined, { kernel: { links } }: Survey): boolean {
  if (before.type !== after?.type || before.nextHops.length !== after.nextHops.length) return false;
  return after.nextHops.every(({ gateway, dev }, index) => {
    const was = before.nextHops[index];
    return gateway === was?.gateway && (dev === undefined || (links.get(dev)?.name ?? dev) === was?.dev);
  });
}

/** Says how the way back would change, or nothing if it would not. */
export async function changeToWayBack({ socket }: Host, survey: Survey, replies: Packet): Promise<string | undefined> {
  const { kernel, plan } = survey;
  const { destination, source } = replies;
  const dropped = new Set(
    plan.changes.flatMap(({ kind, action, entry }) => (kind === 'vlan' && action === 'delete' ? [entry.name] : [])),
  );
  const home = kernel.addresses.find(({ address, dev }) => address === source && dropped.has(dev));
  if (home) return `its address ${formatIp(source)} is on ${home.dev}, which would be deleted`;
  const touches = (action: string): boolean =>
    plan.changes.some(
      (change) => change.kind === 'address' && change.action === action && change.entry.address === source,
    );
  if (touches('delete') && !touches('add')) return `its address ${formatIp(source)} would be deleted`;

  const routes = await dumpRoutes(socket, kernel.links, {
    family: familyOf(destination),
    keep: (route) => contains(route, destination),
  });
  const before = { rules: kernel.rules, routes };
  const after = routingAfter(before, plan.changes, destination);
  // sshd sets the TOS by its version, its configuration and the kind of session, so any that a rule names may be its.
  for (const tos of new Set([0, ...[...before.rules, ...after.rules].flatMap((rule) => rule.tos ?? [])])) {
    const [was, willBe] = [lookUp(before, { ...replies, tos }), lookUp(after, { ...replies, tos })];
    if (!was || was.nextHops.length === 0 || sameWay(was, willBe, survey)) continue;
    return `replies to ${formatIp(destination)} take ${describeRoute(was)}, and would ${willBe ? `take ${describeRoute(willBe)}` : 'have no route'}`;
  }
  return undefined;
}
