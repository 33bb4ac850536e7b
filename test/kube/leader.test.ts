import { expect, test } from 'vitest';
import { LEASES } from '../../src/kube/kinds.ts';
import { lead } from '../../src/kube/leader.ts';
import { untilAborted } from '../../src/reconcile/queue.ts';
import { startCluster } from '../lab/cluster.ts';
import { background, clientOn, recordedLog } from './widgets.ts';

test('one candidate works at a time: a leader that is cut off stops first, and one that is stopped hands over', async () => {
  const cluster = await startCluster();
  await cluster.kubectl('create role elect --verb=get,create,patch --resource=leases');
  await cluster.kubectl('create rolebinding elect --role=elect --serviceaccount=default:candidate');
  const kubeconfig = await cluster.kubeconfigFor('default', 'candidate');
  const lease = { name: 'routing', namespace: 'default' };
  const history: string[] = [];

  async function candidate(identity: string, n: number) {
    const client = await clientOn(await cluster.addHost(n), kubeconfig);
    const { log, logged } = recordedLog();
    const work = async (signal: AbortSignal) => {
      history.push(`${identity} begins`);
      await untilAborted(signal);
      history.push(`${identity} ends`);
    };
    return {
      client,
      log,
      logged,
      stop: background((signal) => lead(client, { ...lease, identity, log }, work, signal)),
    };
  }

  const a = await candidate('a', 1);
  await expect.poll(() => history).toEqual(['a begins']);
  const b = await candidate('b', 2);
  await expect.poll(() => b.logged('a holds')).toHaveLength(1);

  await cluster.hub.sh('ip route add blackhole 192.0.2.11/32');
  await expect.poll(() => history).toEqual(['a begins', 'a ends', 'b begins']);
  await cluster.hub.sh('ip route del blackhole 192.0.2.11/32');
  await expect.poll(() => a.logged('b holds')).toHaveLength(1);

  await b.stop();
  await expect.poll(() => history.slice(3), { timeout: 5000 }).toEqual(['b ends', 'a begins']);
  expect((await a.client.get(LEASES, lease)).spec).toMatchObject({ holderIdentity: 'a', leaseTransitions: 2 });

  await a.stop();
  const failing = () => Promise.reject(new Error('broken'));
  const election = { ...lease, identity: 'a', log: a.log };
  await expect(lead(a.client, election, failing, new AbortController().signal)).rejects.toThrow('broken');
  expect((await a.client.get(LEASES, lease)).spec.holderIdentity).toBeUndefined();
});
