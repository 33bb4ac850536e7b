/** Finds out what a reload has given HAProxy, from its socket and from the files that it names. */
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import {
  branchOf,
  configFiles,
  listedMaps,
  SHOW_CONFIG_FILES,
  SHOW_CRT_LISTS,
  SHOW_MAPS,
  type ListedMap,
} from '../../../haproxy/inventory.ts';
import type { RuntimeSocket } from '../../../haproxy/runtime.ts';
import { backendPrefixOf } from '../alias.ts';
import { ROUTE_MAPS } from '../maps.ts';
import type { Dialect, ServiceAliasConfig } from '../types.ts';
import { Backend } from './backend.ts';
import { readDeclarations } from './declarations.ts';
import { RouteMaps } from './route-maps.ts';
import { habitsOf } from './server-options.ts';

export interface Site {
  readonly socketPath: string;
  readonly certsFolder: string;
  readonly dialect: Dialect;
}

export interface Survey {
  readonly pid: string | undefined;
  /** By the route that each was declared for. */
  readonly backends: ReadonlyMap<string, Backend>;
  readonly maps: RouteMaps;
  readonly certificateList: string | undefined;
}

export async function survey(
  socket: RuntimeSocket,
  info: Readonly<Record<string, string>>,
  { certsFolder, dialect }: Site,
  aliases: ReadonlyMap<string, ServiceAliasConfig>,
): Promise<Survey> {
  const [files = '', maps = '', lists = ''] = await socket.run([SHOW_CONFIG_FILES, SHOW_MAPS, SHOW_CRT_LISTS]);
  // HAProxy was started in the working folder.
  const read = (file: string): Promise<string> =>
    readFile(path.resolve(certsFolder, dialect === 'old' ? '..' : '../..', file), 'utf8');
  const declarations = readDeclarations((await Promise.all(configFiles(files).map(read))).join('\n'));
  const routeMaps = listedMaps(maps).filter(({ name }) => ROUTE_MAPS.some((file) => file === path.basename(name)));
  const texts = await Promise.all(
    routeMaps.map(async (map): Promise<[ListedMap, string]> => [map, await read(map.name)]),
  );

  const declared = [...aliases].flatMap(([id, alias]) => {
    const name = `${backendPrefixOf(alias.tlsTermination)}:${id}`;
    const declaration = declarations.get(name);
    return declaration ? { id, name, alias, declaration } : [];
  });
  const habits = habitsOf(
    declared.map(({ declaration }) => declaration),
    branchOf(info),
  );
  return {
    pid: info.Pid,
    backends: new Map(declared.map(({ id, ...origin }) => [id, new Backend(id, { ...origin, habits })])),
    maps: new RouteMaps(new Map(texts), aliases, dialect),
    certificateList: lists.split('\n').find((name) => path.basename(name) === 'cert_config.map'),
  };
}
