import { expect, test } from 'vitest';
import { certificate } from '../lab/pki.ts';
import { routerCluster } from '../lab/router-cluster.ts';
import { haproxy, labelled, namespace, route, secret, service, tls, WILDCARD } from '../router/manifests.ts';

test('each route has its reason in its status and in one event, and each shard keeps its own entry', async () => {
  const cluster = await routerCluster();
  const { put, admitted, entries, events, start } = cluster;
  const [own, other] = [certificate('bad.example.com'), certificate('other')];
  await put(
    service('web', await cluster.pod('web')),
    labelled(route('web', 'app.example.com', 'web'), { shard: 'internal' }),
    route('denied', 'a.denied.example', 'web'),
    route('wild', 'w.wild.example', 'web', WILDCARD),
    route('hostless', '', 'web'),
    route('bad-key', 'bad.example.com', 'web', tls('edge', own, { key: other.key })),
    route('no-secret', 's.example.com', 'web', tls('edge', undefined, { externalCertificate: { name: 'none' } })),
    route('odd', 'odd.example.com', 'web', {}, haproxy({ timeout: 'soon' })),
  );
  const PUBLIC = '--denied-domains denied.example --router-canonical-hostname edge.example.com';
  const INTERNAL = '--name internal --labels shard=internal --namespace-labels !closed';
  const [first, internal] = await Promise.all([start(PUBLIC), start(INTERNAL)]);

  await admitted('web', { public: 'True', internal: 'True' });
  expect([await first.http.who('app.example.com'), await internal.http.who('app.example.com')]).toEqual(['web', 'web']);
  expect(await entries('web')).toContainEqual({
    routerName: 'public',
    routerCanonicalHostname: 'edge.example.com',
    host: 'app.example.com',
    wildcardPolicy: 'None',
    conditions: [{ type: 'Admitted', status: 'True', lastTransitionTime: expect.stringMatching(/:\d\dZ$/) }],
  });
  await put(namespace('late'), route('late/rival', 'app.example.com/x', 'web'));
  const REASONS = {
    denied: 'RouteNotAdmitted',
    wild: 'RouteNotAdmitted',
    hostless: 'NoHostValue',
    'bad-key': 'ExtendedValidationFailed',
    'no-secret': 'ExternalCertificateGetFailed',
    'late/rival': 'HostAlreadyClaimed',
  };
  for (const [id, reason] of Object.entries(REASONS)) {
    await admitted(id, { public: reason });
    await expect.poll(() => events(id)).toEqual([reason]);
  }
  await admitted('odd');
  await expect.poll(() => events('odd')).toEqual(['InvalidAnnotation']);
  expect(await internal.http.who('odd.example.com')).toBe(503);

  // Both write at once, and the loser of the conflict tries again.
  const earlier = cluster.statusWrites().length;
  for (let n = 0; !cluster.statusWrites().some(({ code }, index) => index >= earlier && code === 409); n++) {
    await put(labelled(route(`both-${n}`, `both-${n}.example.com`, 'web'), { shard: 'internal' }));
    await admitted(`both-${n}`, { public: 'True', internal: 'True' });
    expect(await entries(`both-${n}`)).toHaveLength(2);
  }

  // Admitted is written only once the route is served. A later refusal shows that the router has seen it.
  await first.withProxyFrozen(async () => {
    await put(['new-1', 'new-2'].map((name) => route(name, `${name}.example.com`, 'web')));
    await put(route('witness', 'witness.denied.example', 'web'));
    await admitted('witness', { public: 'RouteNotAdmitted' });
    expect([await entries('new-1'), await entries('new-2')]).toEqual([[], []]);
  });
  for (const name of ['new-1', 'new-2']) {
    await admitted(name);
    expect(await first.http.who(`${name}.example.com`)).toBe('web');
  }

  // A damaged entry is repaired, and what others wrote stays.
  const future = { type: 'UnservableInFutureVersions', status: 'True', reason: 'Old' };
  const foreign = { routerName: 'foreign', host: 'x.example.com', conditions: [{ type: 'Admitted', status: 'False' }] };
  const damaged = { routerName: 'public', conditions: [future, { type: 'Admitted', status: 'False' }] };
  await cluster.setStatus('Route', 'odd', { ingress: [foreign, damaged, damaged] });
  await admitted('odd', { foreign: 'False', public: 'True' });
  expect(await entries('odd')).toMatchObject([foreign, { conditions: [{ status: 'True' }, future] }]);
  await cluster.setStatus('Route', 'new-1', { ingress: [] });
  await admitted('new-1');

  // A route leaves a shard by its namespace's labels, by its own, and while the router is down.
  await put(namespace('default', { closed: 'yes' }));
  await admitted('web');
  expect(await internal.http.who('app.example.com')).toBe(503);
  await put(namespace('default'), labelled(route('new-2', 'new-2.example.com', 'web'), { shard: 'internal' }));
  for (const id of ['web', 'new-2']) await admitted(id, { public: 'True', internal: 'True' });
  await put(route('new-2', 'new-2.example.com', 'web'));
  await admitted('new-2');
  expect(await Promise.all([first.stop(), internal.stop()])).toMatchObject([{ status: 0 }, { status: 0 }]);
  await put(route('web', 'app.example.com', 'web'), route('unseen', 'unseen.example.com', 'web'));

  // A restart writes only what has changed, and a router that may not write serves all the same.
  const before = cluster.statusWrites().length;
  const [again, , silent] = await Promise.all([
    start(PUBLIC),
    start(INTERNAL),
    start('--name silent --update-status=false'),
  ]);
  expect(await silent.http.who('unseen.example.com')).toBe('web');
  for (const id of ['web', 'unseen']) await admitted(id);
  await put(route('last', 'last.denied.example', 'web'));
  await expect.poll(() => events('last')).toEqual(['RouteNotAdmitted']);
  await admitted('last', { public: 'RouteNotAdmitted' });
  const written = () =>
    cluster
      .statusWrites()
      .slice(before)
      .map(({ name }) => name);
  await expect.poll(() => written().sort()).toEqual(['last', 'unseen', 'web']);
  for (const [id, reason] of Object.entries(REASONS)) expect(await events(id)).toEqual([reason]);

  // A Route follows its Secret as it comes, goes bad and is renewed.
  const [issued, renewed] = [certificate('s.example.com'), certificate('s.example.com')];
  const shown = async () => (await again.https.handshake('s.example.com')).fingerprint;
  await put(secret('none', issued));
  await admitted('no-secret');
  expect(await shown()).toBe(issued.fingerprint);
  await put(secret('none', { chain: renewed.chain, key: other.key }));
  await expect.poll(async () => (await entries('no-secret'))[0].conditions[0].status).toBe('False');
  expect([await again.https.who('s.example.com'), await again.http.who('app.example.com')]).toEqual([503, 'web']);
  await put(secret('none', renewed));
  await admitted('no-secret');
  expect(await shown()).toBe(renewed.fingerprint);

  await cluster.remove('Route', 'web');
  await admitted('late/rival');
  const { items } = await cluster.get('Event');
  const told = cluster.logs() + JSON.stringify([items, await entries('bad-key')]);
  expect(told).not.toContain(other.key.split('\n')[1]);
  expect(told).not.toMatch(/PRIVATE KEY-|forbidden/i);
});

test('replicas share the writing, the newer wins a quarrel, and one that stops fails no request', async () => {
  const cluster = await routerCluster();
  const { put, admitted, start, statusWrites } = cluster;
  const disputed = ['y1', 'y2', 'y3', 'y4', 'y5', 'y6'];
  const pod = await cluster.pod('a');
  await put(namespace('a'), namespace('b'), service('a/web', pod));
  await put(route('a/x', 'app.example.com/x', 'web'), route('a/slow', 'slow.example.com', 'web'));
  // Ages are in whole seconds.
  const born = Date.parse((await cluster.get('Route', 'a/x')).metadata.creationTimestamp);
  await expect.poll(() => Date.now()).toBeGreaterThan(born + 1000);
  await put(disputed.map((name) => route(`b/${name}`, `app.example.com/${name}`, 'web')));

  const old = await start('--disable-namespace-ownership-check', { ROUTER_GRACEFUL_SHUTDOWN_DELAY: '3s' });
  for (const name of disputed) await admitted(`b/${name}`);
  const strict = await start('--resync-interval 20s');
  for (const name of disputed) await admitted(`b/${name}`, { public: 'HostAlreadyClaimed' });

  const agreed = ['n1', 'n2', 'n3', 'n4'];
  await put(agreed.map((name) => route(`a/${name}`, `${name}.example.com`, 'web')));
  for (const name of agreed) await admitted(`a/${name}`);

  // A load balancer that sends each request to a router which was ready a moment ago.
  const answers = new Set();
  let running = true;
  const load = [1, 2].map(async () => {
    while (running) {
      for (const router of [old, strict]) {
        if (await router.isReady()) answers.add(await router.http.who('app.example.com/x').catch(String));
      }
    }
  });
  await expect.poll(() => answers.size).toBe(1);
  const inFlight = old.http.who('slow.example.com/hold');
  await expect.poll(() => pod.held).toHaveLength(1);
  const stopped = old.stop();
  await expect.poll(old.isReady).toBe(false);
  // It still follows the cluster, and writes nothing: only it would admit this.
  await put(service('b/web', await cluster.pod('b')), route('b/z', 'app.example.com/z', 'web'));
  await expect.poll(() => old.http.who('app.example.com/z')).toBe('b');
  // After the delay it stops listening, and still finishes what is in flight.
  await expect.poll(() => old.http.who('app.example.com/x').catch(() => 'closed')).toBe('closed');
  pod.release();
  expect(await inFlight).toBe('a');
  expect(await stopped).toMatchObject({ status: 0 });
  running = false;
  await Promise.all(load);
  expect([...answers]).toEqual(['a']);

  for (const name of [...disputed, 'z']) await admitted(`b/${name}`, { public: 'HostAlreadyClaimed' });
  for (const name of ['x', 'z']) expect(statusWrites(name)).toHaveLength(1);
  // On a slow machine the old replica gets to try one again, or to stand in for the new one.
  expect(disputed.flatMap(statusWrites).length).toBeLessThanOrEqual(2 * disputed.length + 2);
  expect(agreed.flatMap(statusWrites).filter(({ code }) => code === 200)).toHaveLength(agreed.length);

  // After a rollback, the older replica's word holds again.
  for (const name of [...disputed.slice(1), 'z']) await cluster.remove('Route', `b/${name}`);
  const mistake = await start('--disable-namespace-ownership-check');
  await expect.poll(() => mistake.http.who('app.example.com/y1')).toBe('b');
  await admitted('b/y1');
  await mistake.stop('SIGKILL');
  await admitted('b/y1', { public: 'HostAlreadyClaimed' });
});
