/** What a running router says of a request, beside what it does with it. */
import { X509Certificate } from 'node:crypto';
import { readdirSync } from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { requestFinding, routerSummary } from '../../src/api/findings/router.ts';
import { RuntimeSocket } from '../../src/haproxy/runtime.ts';
import { replaceStored } from '../../src/haproxy/tls-commands.ts';
import { askDaemon } from '../../src/node/keeper/control.ts';
import { authority, certificate } from '../lab/pki.ts';
import { ask, socketOf } from './admin-socket.ts';
import { actions, haproxy, route, service, tls, WILDCARD } from './manifests.ts';
import { RUN_WILDCARDS, type Site } from './served.ts';
import { newSite, RUN } from './site.ts';

function ownerFolder({ host }: Site) {
  const files = readdirSync(host.stateDir, { recursive: true }) as string[];
  return path.join(
    host.stateDir,
    files.find((file) => file.endsWith('/control'))!,
    '..',
  );
}

async function explain(site: Site, url: string, client?: string) {
  const [, scheme, host, rest] = /^(\w+):\/\/([^/]+)(.*)$/.exec(url)!;
  return requestFinding.parse(
    await askDaemon(ownerFolder(site), 'request', { scheme, host, path: rest || '/', client }),
  );
}

async function start(site: Site, objects: object[], args = RUN, env?: Record<string, string>) {
  const fairlead = await site.run(objects, args, env);
  await fairlead.printed(/ready: following/);
  return fairlead;
}

test("the stats port answers those who show the pod's UID, and the question's text stays text", async () => {
  const site = await newSite();
  const odd = String.raw`/a;b\;"c",'d'<<`;
  const objects = [
    service('web', await site.pod('pod')),
    route('web', 'app.test', 'web'),
    route('odd', `app.test${odd}`, 'web', {}, haproxy({ 'rewrite-target': '/new/' })),
    route('late/web', 'app.test', 'web'),
    route('lost', 'lost.test', 'nothing'),
  ];
  await start(site, objects, `${RUN} --stats-port 1936`, { POD_UID: 'uid-1' });
  const get = (topic: string, uid?: string) =>
    site.client.with({ port: 1936 }).get(`localhost/inspect/${topic}`, uid ? { 'fairlead-pod-uid': uid } : {});
  const asking = (question: object) => get(`request?question=${encodeURIComponent(JSON.stringify(question))}`, 'uid-1');

  for (const uid of [undefined, 'uid-2']) expect((await get('router', uid)).status).toBe(403);
  expect(routerSummary.parse(JSON.parse((await get('router', 'uid-1')).body))).toMatchObject({
    router: { addresses: ['127.0.0.1'], ports: { http: 8080, https: 8443 } },
    counts: { served: 3, refused: 1, withoutEndpoints: 1, outside: 0, pending: 0 },
    refused: [{ namespace: 'late', reason: 'HostAlreadyClaimed' }],
    withoutEndpoints: [{ name: 'lost', reason: 'no-service' }],
  });
  const question = { scheme: 'http', host: 'app.test', path: '/' };
  expect(JSON.parse((await asking(question)).body)).toMatchObject({ route: { name: 'web' }, differences: [] });
  expect((await asking({ ...question, path: '/\nhelp' })).status).toBe(422);

  for (const text of ['/;help', '/\\', '/\\;help', '/<<', '/",value="x', `/${'\\'.repeat(4000)}`]) {
    expect(await explain(site, `http://app.test${text}`)).toMatchObject({ route: { name: 'web' }, differences: [] });
  }
  const target = `app.test${odd}/x?q=1`;
  expect(await explain(site, `http://${target}`)).toMatchObject({
    route: { name: 'odd', rewritten: '/new/x?q=1' },
    differences: [],
  });
  expect((await site.client.get(target)).body).toContain('/new/x?q=1');
});

test("what someone changes on HAProxy's socket is reported, as a difference", async () => {
  const site = await newSite();
  const [a, b] = await site.pods('a', 'b');
  const checked = { 'router.openshift.io/haproxy.health.check.interval': '100ms' };
  const guarded = haproxy({ ip_allowlist: '192.0.2.0/24' });
  await start(site, [
    service('web', a, b, { address: '127.0.0.1', port: 1 }),
    service('other', b),
    route('web', 'app.test', 'web', {}, checked),
    route('other', 'other.test', 'other'),
    route('guarded', 'guarded.test', 'other', {}, guarded),
  ]);
  const endpoints = async () => (await explain(site, 'http://app.test')).endpoints;
  await expect.poll(endpoints, { timeout: 15_000 }).toMatchObject([
    { port: a.port, share: 0.5, health: 'up' },
    { port: b.port, share: 0.5, health: 'up' },
    { port: 1, share: 0, health: 'down', check: { refused: true } },
  ]);
  expect((await explain(site, 'http://app.test')).differences).toEqual([]);

  const value = /value="(.*?)"/.exec(await ask(site, 'get map routes.map app.test/'))![1];
  const backend = value.split('|')[0];
  const servers = [...(await ask(site, `show servers state ${backend}`)).matchAll(/ ([0-9a-f]{32}) /g)];
  await ask(site, `set server ${backend}/${servers[0][1]} weight 3`);
  expect(await explain(site, 'http://app.test')).toMatchObject({
    endpoints: [{ share: 0.75 }, { share: 0.25 }, { share: 0 }],
    differences: [`HAProxy gives the endpoint ${a.address}:${a.port} the weight 3, not 1`],
  });

  await ask(site, `set server ${backend}/${servers[1][1]} state maint`);
  await ask(site, `set map routes.map other.test/ ${value}`);
  expect(await site.client.who('other.test')).toBe('a');
  expect(await explain(site, 'http://other.test')).toMatchObject({
    route: { name: 'web' },
    endpoints: [{ share: 1 }, { health: 'down' }, { health: 'down' }],
    differences: [expect.stringMatching(/forwarded by Route default\/web, but .* by Route default\/other/)],
  });

  await ask(site, 'del map routes.map app.test/');
  expect(await site.client.who('app.test')).toBe(503);
  expect(await explain(site, 'http://app.test')).toMatchObject({
    outcome: { is: 'no-route', status: 503 },
    differences: [expect.stringContaining('gets 503')],
  });

  const from = (client: string) => explain(site, 'http://guarded.test', client);
  expect(await from('192.0.2.7')).toMatchObject({ outcome: { is: 'forward' }, route: { allowlist: ['192.0.2.0/24'] } });
  expect(await from('2001:db8::7')).toMatchObject({ outcome: { is: 'denied' }, differences: [] });
  await ask(site, 'clear map allow.map');
  expect(await from('192.0.2.7')).toMatchObject({ outcome: { is: 'denied' }, differences: [expect.any(String)] });
});

test('the certificate is the one that a handshake shows, and comes with no key', async () => {
  const site = await newSite();
  const issuer = authority('Shop CA');
  const [own, wild] = [certificate('own.apps.test', { issuer }), certificate('*.apps.test')];
  const [old, fallback] = [certificate('old.test', { expired: true }), certificate('default.test')];
  const prompt = certificate('prompt.test', { subject: '/O=a\n> b/CN=prompt.test' });
  const objects = [
    service('web', await site.pod('pod')),
    route('own', 'own.apps.test', 'web', tls('edge', own, { insecureEdgeTerminationPolicy: 'Redirect' })),
    route('wild', 'any.apps.test', 'web', { ...WILDCARD, ...tls('edge', wild) }),
    route('bare', 'bare.apps.test', 'web', tls('edge')),
    route('old', 'old.test', 'web', tls('edge', old)),
    route('prompt', 'prompt.test', 'web', tls('edge', prompt)),
    route('through', 'through.apps.test', 'web', tls('passthrough')),
  ];
  await start(site, objects, RUN_WILDCARDS, { DEFAULT_CERTIFICATE: fallback.pem });
  const shows = async (host: string, { name, cert, fingerprint }: typeof own) => {
    const finding = await explain(site, `https://${host}`);
    expect(await site.https.handshake(host)).toMatchObject({ fingerprint });
    const notAfter = new Date(new X509Certificate(cert).validTo).toISOString();
    expect(finding.certificate).toMatchObject({ names: [name], notAfter });
    expect(JSON.stringify(finding)).not.toContain('-----');
    return finding;
  };
  for (const [host, pair, bringer] of [
    ['own.apps.test', own, 'default/own'],
    ['prompt.test', prompt, 'default/prompt'],
    ['x.apps.test', wild, 'default/wild'],
    ['bare.apps.test', wild, 'default/wild'],
    ['old.test', old, 'default/old'],
    ['unknown.test', fallback, undefined],
  ] as const) {
    const { certificate: shown, differences } = await shows(host, pair);
    expect([shown!.route, shown!.coversHost, differences], host).toEqual([bringer, bringer !== undefined, []]);
  }
  const through = await explain(site, 'https://through.apps.test/x');
  expect([through.route!.termination, through.certificate]).toEqual(['passthrough', undefined]);
  expect(await explain(site, 'http://own.apps.test/x?y')).toMatchObject({
    route: { name: 'own' },
    outcome: { is: 'redirect', location: (await site.client.get('own.apps.test/x?y')).headers.location },
  });
  const { certificates } = routerSummary.parse(await askDaemon(ownerFolder(site), 'router', {}));
  expect(certificates[0]).toMatchObject({ route: 'default/old', selfSigned: true });

  const swapped = certificate('swapped.test', { issuer });
  const runtime = new RuntimeSocket(socketOf(site));
  await runtime.run(replaceStored('cert', 'keys/default.pem', swapped.pem)).finally(() => runtime.close());
  expect(await shows('unknown.test', swapped)).toMatchObject({
    certificate: { issuer: 'Shop CA', selfSigned: false },
    differences: [expect.stringContaining('another certificate')],
  });
});

test('a route that waits for a reload is not in force, and is said to wait', async () => {
  const site = await newSite();
  const web = service('web', await site.pod('pod'));
  const withHeader = (name: string) => route(name, `${name}.test`, 'web', actions([[`x-${name}`, '1']]));
  await start(site, [web, withHeader('a')], RUN, { FAIRLEAD_RELOAD_INTERVAL: '1h' });
  site.write([web, withHeader('a'), withHeader('b')]);
  await site.answers('b.test', 'pod');
  site.write([web, withHeader('a'), withHeader('b'), withHeader('c')]);
  await expect
    .poll(() => explain(site, 'http://c.test'))
    .toMatchObject({
      outcome: { is: 'no-route', status: 503 },
      differences: [expect.stringContaining('gets 503'), 'a change to Route default/c is not in force yet'],
    });
  expect(await site.client.who('c.test')).toBe(503);
  expect(await explain(site, 'http://b.test')).toMatchObject({ route: { name: 'b' }, differences: [] });
});
