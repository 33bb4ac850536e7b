// Plans a file as apply does, and prints how long the writes alone take: encoding, sending and reading the answers.
import { readManifests } from '../src/manifests/parse.ts';
import { Host } from '../src/node/host.ts';
import { writeChanges } from '../src/node/kernel/write.ts';
import { propose } from '../src/node/target.ts';

const host = await Host.open({ stateDir: process.env.FAIRLEAD_STATE_DIR!, ownerId: 218 }, 'write');
const options = { nodeLabel: new Map(), adopt: false, prune: true, allowMainTableSync: false };
const { plan, kernel } = await propose(host, await readManifests(process.argv.slice(2)), options);
const started = performance.now();
await writeChanges(host.socket, plan.changes, { ownerId: 218, links: kernel.links });
console.log(performance.now() - started);
host.close();
