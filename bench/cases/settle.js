// 10 RoutingTables for 1,000 nodes, beside plainly creating the same 10,000 objects. Each gets a fresh API server.
import { setTimeout as sleep } from 'node:timers/promises';
import { NODE_TABLES, NODES, routingTable, TABLES, withCluster } from '../cluster.js';
import { ms } from '../figures.js';
import { destination } from '../routes.js';

const [NODE_COUNT, TABLE_COUNT] = [1000, 10];
const OBJECT_COUNT = NODE_COUNT * TABLE_COUNT;
/** CONCURRENT_OBJECT_REQUESTS in src/kube/transport.ts. */
const AT_ONCE = 32;
const TIMEOUT_MS = 900_000;

function withNodes(scratch, use) {
  return withCluster(scratch, async (cluster) => {
    const nodes = Array.from({ length: NODE_COUNT }, (_, n) => ({ metadata: { name: `node-${n}` } }));
    await cluster.admin.createAll(NODES, nodes, AT_ONCE);
    return use(cluster);
  });
}

async function countObjects(admin) {
  const { items, metadata } = await admin.call('GET', `${NODE_TABLES}?limit=1`);
  return items.length + (metadata.remainingItemCount ?? 0);
}

/** Without what the server adds. */
function asWritten({ apiVersion, kind, metadata: { name, labels, annotations, finalizers, ownerReferences }, spec }) {
  return { apiVersion, kind, metadata: { name, labels, annotations, finalizers, ownerReferences }, spec };
}

async function settle({ admin, startController }) {
  const tables = Array.from({ length: TABLE_COUNT }, (_, n) =>
    routingTable(`table-${n}`, 100 + n, [{ destination: destination(n), gateway: '192.0.2.1' }]),
  );
  await startController();
  const until = await admin.watch(TABLES);
  const countsAll = ({ status }) => status?.affectedNodeRoutingTables === NODE_COUNT;

  const started = performance.now();
  await admin.createAll(TABLES, tables, AT_ONCE);
  await until((seen) => seen.filter(countsAll).length === TABLE_COUNT, TIMEOUT_MS);
  while ((await countObjects(admin)) !== OBJECT_COUNT) {
    if (performance.now() - started > TIMEOUT_MS) throw new Error(`there are not ${OBJECT_COUNT} per-node objects`);
    await sleep(100);
  }
  const time = performance.now() - started;
  return { time, objects: (await admin.call('GET', NODE_TABLES)).items.map(asWritten) };
}

/** Under the controller's account, since an admin skips authorization and the server's fair queuing. */
async function createPlainly({ clientAs }, objects) {
  const client = await clientAs('controller');
  await countObjects(client); // The server sets a kind up on first use, which the controller's list does for it.
  const started = performance.now();
  await client.createAll(NODE_TABLES, objects, AT_ONCE);
  return performance.now() - started;
}

export async function measure(scratch) {
  const { time, objects } = await withNodes(scratch, settle);
  const floor = await withNodes(scratch, (cluster) => createPlainly(cluster, objects));
  return [
    {
      work: '10 RoutingTables settle on 1,000 Node objects',
      ours: ms(time),
      peer: `10,000 plain creates ${ms(floor)}`,
      ratio: time / floor,
      target: 'at most 2×',
      met: time <= 2 * floor,
    },
  ];
}
