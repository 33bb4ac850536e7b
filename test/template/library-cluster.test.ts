import { expect, test } from 'vitest';
import { startCluster } from '../lab/cluster.ts';
import { installLibrary } from './library-project.ts';

const IDLED = 'idling.alpha.openshift.io/idled-at';
const SERVICES = '/api/v1/namespaces/shop/services';

/** For each Service that a line names, it prints the servers that the plugin makes of an Endpoints with no address. */
const PROGRAM = `
import { createInterface } from 'node:readline';
import * as library from 'fairlead/template-router';

const lookup = library.newListWatchServiceLookup(await library.newClusterServicesGetter(), 600_000, 'shop');
const plugin = new library.TemplatePlugin(library.newFakeTemplateRouter(), { serviceFetcher: lookup });
await lookup.synced;
console.log('synced');
for await (const line of createInterface({ input: process.stdin })) {
  const [n, namespace, name] = line.split(' ');
  plugin.handleEndpoints('MODIFIED', { metadata: { namespace, name } });
  const { endpointTable } = plugin.router.findServiceUnit(namespace + '/' + name);
  console.log(n + '=' + JSON.stringify(endpointTable.map(({ ip, port, noHealthCheck }) => [ip, port, noHealthCheck])));
}
await lookup.stop();`;

test("an idled Service is reached by its cluster IP, as a real API server's Services come and go", async () => {
  const cluster = await startCluster();
  const KUBECONFIG = await cluster.kubeconfigFor('shop', 'router');
  async function create(name: string, annotations: object, url = SERVICES) {
    const { body } = await cluster.request('POST', url, {
      metadata: { name, annotations },
      spec: { ports: [{ port: 80 }] },
    });
    return [[body.spec.clusterIP, '80', true]];
  }
  const idled = { [IDLED]: '2026-01-01T00:00:00Z' };
  const [asleep, awake] = [await create('asleep', idled), await create('awake', {})];
  await create('elsewhere', idled, '/api/v1/namespaces/default/services');

  installLibrary(cluster.hub);
  const program = cluster.hub.start([process.execPath, cluster.hub.write('main.js', PROGRAM)], { env: { KUBECONFIG } });
  let asked = 0;
  async function serversOf(name: string, namespace = 'shop') {
    const answer = new RegExp(`^${++asked}=(.*)\n`, 'm');
    program.child.stdin!.write(`${asked} ${namespace} ${name}\n`);
    await program.printed(answer);
    return JSON.parse(answer.exec(program.stdout)![1]!);
  }

  await program.printed(/cannot watch services, and will keep trying: .*forbidden/);
  expect(program.stdout).toBe('');
  await cluster.kubectl('-n shop create role services --verb=list,watch --resource=services');
  await cluster.kubectl('-n shop create rolebinding router --role=services --serviceaccount=shop:router');
  await program.printed('synced');
  expect(await serversOf('asleep')).toEqual(asleep);
  expect(await serversOf('awake')).toEqual([]);
  expect(await serversOf('elsewhere', 'default')).toEqual([]);

  await cluster.request(
    'PATCH',
    `${SERVICES}/awake`,
    { metadata: { annotations: idled } },
    'application/merge-patch+json',
  );
  await expect.poll(() => serversOf('awake')).toEqual(awake);
  await cluster.request('DELETE', `${SERVICES}/asleep`);
  await expect.poll(() => serversOf('asleep')).toEqual([]);

  await cluster.stopApiServer();
  expect(await serversOf('awake')).toEqual(awake);
  await cluster.startApiServer();
  const later = await create('later', idled);
  await expect.poll(() => serversOf('later')).toEqual(later);

  program.child.stdin!.end();
  expect(await program.done).toMatchObject({ status: 0 });
});
