import { expect, test } from 'vitest';
import { monitors, runningCluster } from '../lab/routed-cluster.ts';
import { routingTable, via } from '../lab/routing.ts';

test('a leader killed in mid-rollout, a restart of the API server and a watch whose packets vanish all end right, and delete no route', async () => {
  const cluster = await runningCluster('--wave-timeout 2m');
  const { put, status, routes, ready, agents, hosts } = cluster;
  const through = (n) => routingTable('t', [via('10.0.0.0/8', `192.0.2.${n}`)]);
  const everywhere = (n) => Array(3).fill([`10.0.0.0/8 via 192.0.2.${n} dev eth0 proto 216`]);
  await put(through(1));
  await ready('t');
  const count = await monitors(hosts);

  const standby = cluster.startController('--wave-timeout 2m');
  agents[1].child.kill('SIGSTOP');
  await put(through(2));
  await expect.poll(() => status('t')).toMatchObject({ rollout: { state: 'Progressing', wave: 1 } });
  await cluster.controller.stop('SIGKILL');
  agents[1].child.kill('SIGCONT');
  await standby.printed('ready: ');
  await ready('t');
  expect([await routes(), (await status('t')).rollout.wave]).toEqual([everywhere(2), 2]);

  await cluster.stopApiServer();
  await cluster.startApiServer();
  await expect
    .poll(() =>
      put(through(3)).then(
        () => true,
        () => false,
      ),
    )
    .toBe(true);
  await ready('t');
  expect(await routes()).toEqual(everywhere(3));

  // Only the connections that are open now lose their packets, as when a firewall forgets them.
  const ports = (await hosts[1].sh('ss -Htn state established dport 6443')).match(/(?<=192\.0\.2\.12:)\d+/g);
  await hosts[1].sh(ports.map((port) => `ip rule add ipproto tcp sport ${port} blackhole`).join('\n'));
  await cluster.hub.sh(ports.map((port) => `ip rule add to 192.0.2.12 ipproto tcp dport ${port} blackhole`).join('\n'));
  await put(through(4));
  await expect.poll(() => status('t'), { timeout: 90_000 }).toMatchObject({ status: 'True' });
  expect([await routes(), count(/^Deleted 10/)]).toEqual([everywhere(4), [0, 0, 0]]);
}, 300_000);
