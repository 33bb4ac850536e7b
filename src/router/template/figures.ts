/** The statistics of a template's HAProxy, whose backends and servers have OpenShift's names. */
import { SHOW_INFO } from '../../haproxy/commands.ts';
import { RuntimeSocket } from '../../haproxy/runtime.ts';
import { parseInfo, showStats } from '../../haproxy/stats.ts';
import { inTurns } from '../../reconcile/steps.ts';
import type { ServedRoute } from '../model.ts';
import type { Figures, Reading, RouteFigures } from '../observation.ts';
import { readStats } from '../proxy/ledger.ts';
import { cookieHash } from '../sources/traffic.ts';
import { backendPrefixOf } from './alias.ts';
import { idOfKey } from './effective.ts';
import { BLUEPRINT_POOL_NAMESPACE } from './types.ts';

/** On a connection of its own, since one that stayed open would keep a replaced process alive. */
export async function inquire(socketPath: string, commands: Parameters<RuntimeSocket['run']>[0]): Promise<string[]> {
  const socket = new RuntimeSocket(socketPath);
  return socket.run(commands).finally(() => socket.close());
}

export async function readFigures(
  socketPath: string,
  served: ReadonlyMap<string, ServedRoute>,
  maxServers: number,
): Promise<Reading> {
  let serverCount = 0;
  for (const { servers } of served.values()) serverCount += servers.length;
  const types =
    serverCount <= maxServers ? (['frontend', 'backend', 'server'] as const) : (['frontend', 'backend'] as const);
  const [info = '', ...replies] = await inquire(socketPath, [SHOW_INFO, showStats(types)]);
  const { byProxy, unreadableRows } = await inTurns(readStats(replies));

  const rest = new Map(byProxy);
  const routes = [...served].flatMap(([key, route]): RouteFigures[] => {
    const backend = `${backendPrefixOf(route.termination ?? '')}:${idOfKey(key)}`;
    const rows = rest.get(backend);
    const figures = rows?.get('BACKEND');
    if (!rows || !figures) return [];
    rest.delete(backend);
    const byHash = new Map(Array.from(rows, ([name, row]) => [cookieHash(name), row]));
    const servers = route.servers.flatMap((server) => {
      const row = byHash.get(server.name);
      return row ? { server, figures: row } : [];
    });
    return [{ route, figures, servers }];
  });
  const named = (row: string): Map<string, Figures> =>
    new Map(
      [...rest].flatMap(([proxy, rows]): [string, Figures][] => {
        const figures = rows.get(row);
        return figures && !proxy.includes(BLUEPRINT_POOL_NAMESPACE) ? [[proxy, figures]] : [];
      }),
    );
  return {
    info: parseInfo(info),
    frontends: named('FRONTEND'),
    otherBackends: named('BACKEND'),
    routes,
    serverCount,
    unreadableRows,
  };
}
