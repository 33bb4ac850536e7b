import { cpSync, existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { nginxProgram } from '../../scripts/setup/nginx.js';
import { ROOT, type Host } from '../lab/host.ts';
import { authority, certificate } from '../lab/pki.ts';
import { route, service, tls, WILDCARD } from '../router/manifests.ts';
import { isRunning, newSite, procFile, RUN } from '../router/site.ts';
import { endpoints, installLibrary } from './library-project.ts';

const EXAMPLE = path.join(ROOT, 'examples/templates/nginx');

function masterOn({ dir }: Host) {
  const file = path.join(dir, 'work/nginx.pid');
  return existsSync(file) ? Number(readFileSync(file, 'utf8')) : 0;
}

/** nginx is a daemon, so it would outlive the host. */
async function nginxSite() {
  const site = await newSite();
  onTestFinished(() => {
    const master = masterOn(site.host);
    if (procFile(master, 'comm').startsWith('nginx')) process.kill(master);
  });
  return { ...site, env: { NGINX_PROGRAM: nginxProgram('nginx') } };
}

/** The example's program, in a project of its own. */
async function example() {
  const site = await nginxSite();
  const { host } = site;
  installLibrary(host);
  cpSync(EXAMPLE, host.dir, { recursive: true });
  const write = (items: object[]) => host.write('objects.json', { items });
  function start(items: object[], extra: object = {}) {
    write(items);
    const env = { ...site.env, ROUTER_SERVICE_HTTP_PORT: '8080', ROUTER_SERVICE_HTTPS_PORT: '8443', ...extra };
    return host.start([process.execPath, 'router.js', 'objects.json', 'work'], { env });
  }
  async function run(items: object[], extra?: object) {
    const program = start(items, extra);
    await program.printed(/nginx serves|not in force/);
    expect(program.stderr).toBe('');
    return program;
  }
  const pods = async (...names: string[]) => (await site.pods(...names)).map((pod) => endpoints(pod.name, pod));
  return { ...site, write, start, run, pods };
}

async function whoAnswers(client: { who(target: string): Promise<unknown> }, expected: Record<string, unknown>) {
  const answers: Record<string, unknown> = {};
  for (const target of Object.keys(expected)) answers[target] = await client.who(target);
  expect(answers).toEqual(expected);
}

test('a request goes by its host, then by the longest path in whole segments, then to a wildcard', async () => {
  const { client, run, pods } = await example();
  await run([
    ...(await pods('root', 'a', 'slash', 'deep', 'wild')),
    route('root', 'app.example.com', 'root'),
    route('a', 'app.example.com/a', 'a'),
    route('slash', 'app.example.com/a/', 'slash'),
    route('deep', 'app.example.com/a/%20b', 'deep'),
    route('part', 'part.example.com/only', 'a'),
    route('wild', 'any.example.com', 'wild', WILDCARD),
    route('empty', 'empty.example.com', 'missing'),
  ]);
  await whoAnswers(client, {
    'app.example.com/': 'root',
    'APP.example.com.:8080/a?b=/c': 'a',
    'app.example.com/ab': 'root',
    'app.example.com/A': 'root',
    'app.example.com/a/': 'slash',
    'app.example.com/a/%20b/c': 'deep',
    'part.example.com/only/this': 'a',
    'part.example.com/other': 'wild',
    'new.example.com': 'wild',
    'two.labels.example.com': 503,
    'example.com': 503,
    'empty.example.com': 503,
    'other.test/_______internal_router_healthz': 200,
  });

  const { echo } = await client.send('app.example.com/a//%41/../b?c', {
    method: 'POST',
    body: 'text',
    headers: { proxy: 'x' },
  });
  expect(echo).toMatchObject({ method: 'POST', url: '/a//%41/../b?c', body: 'text' });
  expect(echo!.headers).toMatchObject({ host: ['app.example.com'], 'x-forwarded-for': ['127.0.0.1'] });
  expect(echo!.headers.proxy).toBeUndefined();
  expect(await (await client.websocket('app.example.com/a'))('hello')).toBe('a:hello');
});

test("a path is plain text, whatever it means in nginx's files or in a pattern", async () => {
  const { client, run, pods } = await example();
  const reachable = [
    '/a;b',
    '/"q"',
    "/'q'",
    '/back\\',
    '/\\t\\"',
    '/$host',
    '/${x}',
    '/}{',
    '/(.*',
    '/a.c',
    '/[',
    '/";}',
  ];
  const unreachable = ['/a b', '/x" 1; "~.*', '/line\nbreak', '/#', '/é', '/\u00a0', '/\0', `/${'\\'.repeat(4000)}`];
  await run([
    ...(await pods('root', 'odd')),
    route('root', 'app.example.com', 'root'),
    ...[...reachable, ...unreachable].map((text, n) => route(`odd-${n}`, `app.example.com${text}`, 'odd')),
    route(`${'n'.repeat(63)}/${'long.'.repeat(48)}name`, 'long.example.com', 'none'),
  ]);
  await whoAnswers(client, {
    ...Object.fromEntries(reachable.map((text) => [`app.example.com${text}/below`, 'odd'])),
    ...Object.fromEntries(['/', '/a', '/abc', '/(', '/x', '/back'].map((text) => [`app.example.com${text}`, 'root'])),
  });
});

test('a weight belongs to the Service, whatever its number of pods', async () => {
  const { client, run, pod } = await example();
  const alternateBackends = [
    { name: 'next', weight: 20 },
    { name: 'off', weight: 0 },
  ];
  await run([
    endpoints('main', await pod('main'), await pod('main')),
    endpoints('next', await pod('next')),
    endpoints('off', await pod('off')),
    route('web', 'app.example.com', 'main', { to: { name: 'main', weight: 80 }, alternateBackends }),
  ]);
  // One connection stays with one worker, which takes its turns in order.
  const steady = client.with({ keepAlive: true });
  const counts: Record<string, number> = {};
  for (let n = 0; n < 50; n++) {
    const who = await steady.who('app.example.com');
    counts[who] = (counts[who] ?? 0) + 1;
  }
  expect(counts).toEqual({ main: 40, next: 10 });
});

test('an edge route shows its own certificate, and treats plain HTTP by its policy', async () => {
  const { host, client, https, run, pods } = await example();
  const [own, wild, fallback] = ['own.example.com', '*.example.com', 'default.test'].map((name) => certificate(name));
  const edge = (policy: string) => tls('edge', undefined, { insecureEdgeTerminationPolicy: policy });
  const objects = [
    ...(await pods('web')),
    route('any', 'any.example.com/wild', 'web', { ...WILDCARD, ...tls('edge', wild) }),
    route('own', 'own.example.com', 'web', tls('edge', own)),
    route('own-too', 'own.example.com/too', 'web', tls('edge', own)),
    route('allow', 'allow.test', 'web', edge('Allow')),
    route('redirect', 'allow.test/secure', 'web', edge('Redirect')),
    route('plain', 'plain.test', 'web'),
    route('passthrough', 'passthrough.test', 'web', tls('passthrough')),
  ];
  await run(objects, { DEFAULT_CERTIFICATE_PATH: host.write('default.pem', fallback!.pem) });

  const shown = await Promise.all(
    ['OWN.example.com', 'x.example.com', 'allow.test', ''].map((sni) => https.handshake(sni)),
  );
  expect(shown.map(({ name }) => name)).toEqual([own, wild, fallback, fallback].map((pair) => pair!.name));
  await whoAnswers(https, {
    'own.example.com': 'web',
    'x.example.com/wild': 'web',
    'allow.test/secure': 'web',
    'plain.test': 503,
    'passthrough.test': 503,
  });
  await whoAnswers(client, { 'own.example.com': 503, 'allow.test': 'web', 'allow.test/securely': 'web' });
  const redirect = { status: 302, headers: { location: 'https://allow.test/secure/%20?a=b' } };
  expect(await client.get('allow.test:8080/secure/%20?a=b')).toMatchObject(redirect);
});

test("re-encryption needs a pod's certificate with the right CA and the right name", async () => {
  const { host, https, run, pod } = await example();
  const [cluster, own] = [authority('cluster'), authority('own')];
  const secure = async (id: string, name: string, issuer = own) =>
    endpoints(id, await pod(id, { tls: certificate(name, { issuer }) }));
  const withCa = tls('reencrypt', undefined, { destinationCACertificate: own.cert });
  const objects = [
    await secure('usual', 'usual.default.svc', cluster),
    await secure('private', 'private.default.svc', authority('middle', { issuer: own })),
    await secure('named', 'pod.example.com'),
    route('usual', 'usual.test', 'usual', tls('reencrypt')),
    route('private', 'private.test', 'private', withCa),
    route('named', 'named.test', 'named', withCa, { 'fairlead.io/destination-server-name': 'pod.example.com' }),
    route('wrong-name', 'wrong-name.test', 'named', withCa),
    route('wrong-ca', 'wrong-ca.test', 'usual', withCa),
    route('wrong-default', 'wrong-default.test', 'private', tls('reencrypt')),
  ];
  await run(objects, { DEFAULT_DESTINATION_CA_PATH: host.write('ca.pem', cluster.cert) });
  await whoAnswers(https, {
    'usual.test': 'usual',
    'private.test': 'private',
    'named.test': 'named',
    'wrong-name.test': 502,
    'wrong-ca.test': 502,
    'wrong-default.test': 502,
  });
  expect((await https.get('usual.test')).echo).toMatchObject({ sni: 'usual.default.svc' });
});

test('an edit is live when its commit ends, a request under way survives it, and nginx ends with the program', async () => {
  const { host, client, run, write, pod } = await example();
  const [old, next] = [await pod('old'), await pod('next')];
  const program = await run([
    endpoints('web', old),
    route('web', 'app.test', 'web'),
    route('gone', 'gone.test', 'web'),
  ]);
  const master = masterOn(host);
  const held = client.who('app.test/hold');
  await expect.poll(() => old.held.length).toBe(1);

  write([endpoints('web', next), route('web', 'app.test', 'web')]);
  await program.printed('nginx serves 1 routes');
  await whoAnswers(client, { 'app.test': 'next', 'gone.test': 503 });
  old.release();
  expect([await held, masterOn(host)]).toEqual(['old', master]);

  expect(await program.stop()).toMatchObject({ status: 0, stderr: '' });
  expect(isRunning(master)).toBe(false);
});

test("if nginx cannot start, the commit fails in nginx's own words", async () => {
  const program = (await example()).start([], { ROUTER_SERVICE_HTTP_PORT: '99999' });
  await program.printed(/not in force: .*invalid port/);
  expect(await program.stop()).toMatchObject({ status: 0, stdout: '' });
});

test('the template and the script also work under fairlead run, on its addresses', async () => {
  const { host, client, write, pod, answers, env } = await nginxSite();
  const flags = `--bind-address ::1 --template ${EXAMPLE}/nginx.conf.tmpl --reload ${EXAMPLE}/reload.sh --working-dir work`;
  write([service('web', await pod('web')), route('web', 'app.test', 'web')]);
  const fairlead = host.startFairlead(`${RUN} ${flags}`, { env });
  await fairlead.printed('the proxy is started');
  await answers('app.test', 'web');
  await answers('app.test', 'web', client.with({ address: '::1' }));
  await expect(client.with({ address: '127.0.0.2' }).who('app.test')).rejects.toThrow('ECONNREFUSED');
  expect(await fairlead.stop()).toMatchObject({ status: 0 });
});
