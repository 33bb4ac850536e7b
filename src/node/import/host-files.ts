/** What other programs' files say about this host. They are hints, so one that cannot be read says nothing. */
import { readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { U32_MAX } from '../../api/fields.ts';
import { parsePrefix, type Prefix } from '../../api/ip.ts';
import { TABLES } from '../../netlink/entries.ts';

/** iproute2 6.5 moved its defaults out of /etc, which overrides them. */
const IPROUTE2_FOLDERS = ['/usr/lib/iproute2', '/usr/share/iproute2', '/etc/iproute2'];

function textOf(file: string): Promise<string> {
  return readFile(file, 'utf8').catch(() => '');
}

/** Table IDs by name, from `rt_tables` and `rt_tables.d`. */
export async function readTableIds(): Promise<Map<string, number>> {
  const ids = new Map<string, number>(Object.entries(TABLES));
  for (const folder of IPROUTE2_FOLDERS) {
    const more = await readdir(path.join(folder, 'rt_tables.d')).catch(() => []);
    const files = more.filter((name) => /^[^.].*\.conf$/.test(name)).map((name) => `rt_tables.d/${name}`);
    for (const file of ['rt_tables', ...files.sort()]) {
      const text = await textOf(path.join(folder, file));
      for (const [, id, name = ''] of text.matchAll(/^[ \t\uFEFF]*(0x[\da-f]+|\d+)[ \t]+([^\s#]+)/gim))
        if (Number(id) > 0 && Number(id) <= U32_MAX) ids.set(name, Number(id));
    }
  }
  return ids;
}

/** The networks from which flannel gives every node its pods' addresses. */
export async function readFlannelNetworks(): Promise<Prefix[]> {
  const lines = (await textOf('/run/flannel/subnet.env')).matchAll(/^FLANNEL_(?:IPV6_)?NETWORK=(\S+)/gm);
  return [...lines].flatMap(([, list = '']) => list.split(',').flatMap((text) => parsePrefix(text) ?? []));
}
