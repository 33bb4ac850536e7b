// The same routes in each format.
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';

export const destination = (n) => `${10 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}.0/24`;

const FORMATS = {
  table: {
    head: (first) =>
      `apiVersion: network.deckhouse.io/v1alpha1\nkind: RoutingTable\nmetadata: {name: from-${first}}\n` +
      'spec:\n  nodeSelector: {}\n  ipRoutingTableID: 100\n  routes:\n',
    line: (to) => `    - destination: ${to}\n      gateway: 192.0.2.1\n`,
  },
  ipruler: { head: () => 'routes:\n', line: (to) => `  - to: ${to}\n    via: 192.0.2.1\n    table: 100\n` },
  add: { head: () => '', line: (to) => `route add ${to} via 192.0.2.1 table 100\n` },
  delete: { head: () => '', line: (to) => `route del ${to} table 100\n` },
};

export function writeRoutes(folder, format, count, first = 0) {
  const { head, line } = FORMATS[format];
  const file = path.join(
    folder,
    `${format}-${first}-${count}.${format === 'add' || format === 'delete' ? 'batch' : 'yaml'}`,
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, head(first) + Array.from({ length: count }, (_, i) => line(destination(first + i))).join(''));
  return file;
}
