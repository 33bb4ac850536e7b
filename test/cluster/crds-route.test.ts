import fc from 'fast-check';
import { expect, test } from 'vitest';
import { routeSchema } from '../../src/api/route.ts';
import { bareHost } from '../lab/host.ts';
import { routerCluster, urlOf } from '../lab/router-cluster.ts';
import { route, WILDCARD } from '../router/manifests.ts';

const web = (spec: object) => route('web', 'app.example.com', 'web', spec);
const set = (name: string, value: string) => ({ name, action: { type: 'Set', set: { value } } });
const request = (...actions: object[]) => ({ httpHeaders: { actions: { request: actions } } });
const passthrough = (fields = {}) => ({ tls: { termination: 'passthrough', ...fields } });
const blank = { certificate: '', key: '', caCertificate: '', destinationCACertificate: '' };

const SPECS: [object, string][] = [
  [{ host: '', subdomain: 'a.b', port: { targetPort: 'http' } }, 'accepted'],
  [{ port: { targetPort: 65535 }, to: { kind: '', name: 'web', weight: 0 }, wildcardPolicy: '' }, 'accepted'],
  [{ path: '', ...passthrough({ ...blank, insecureEdgeTerminationPolicy: '', externalCertificate: {} }) }, 'accepted'],
  [{ tls: { termination: 'Reencrypt', destinationCACertificate: 'x' } }, 'accepted'],
  [request(set('X-A', '100%% %{+Q,-E}[req.hdr(host),lower,base64] %[ssl_c_der] é')), 'accepted'],
  [request(...Array(20).fill(set('X-A', 'x'.repeat(16384)))), 'accepted'],
  [{ path: 'a' }, 'spec.path'],
  [{ to: { name: '' } }, 'spec.to.name'],
  [{ to: { kind: 'Pod', name: 'web' } }, 'Unsupported value'],
  [{ to: { name: 'web', weight: 257 } }, 'less than or equal to 256'],
  [{ alternateBackends: Array(4).fill({ name: 'web' }) }, 'at most 3'],
  [{ port: { targetPort: 0 } }, 'targetPort'],
  [{ port: { targetPort: 65536 } }, 'targetPort'],
  [{ port: { targetPort: '' } }, 'targetPort'],
  [{ host: '', ...WILDCARD }, 'has no host'],
  [{ tls: {} }, 'termination: Required'],
  [{ tls: { termination: 'edge', destinationCACertificate: 'x' } }, 'unless termination is reencrypt'],
  [{ tls: { termination: 'edge', certificate: 'x', externalCertificate: { name: 'a' } } }, 'when certificate is given'],
  [{ path: '/a', ...passthrough() }, 'path must be left out'],
  [passthrough({ key: 'x' }), 'tls.key must be left out'],
  [passthrough({ externalCertificate: { name: 'a' } }), 'externalCertificate must be left out'],
  [passthrough({ insecureEdgeTerminationPolicy: 'Allow' }), 'Allow must be left out'],
  [{ ...passthrough(), ...request(set('X-A', 'b')) }, 'httpHeaders must be left out'],
  [request(set('SET-cookie', 'b')), 'looks after'],
  [request(set('X A', 'b')), 'request[0].name'],
  [request(set('X-A', 'a\n')), 'set.value'],
  [request(set('X-A', '%[res.hdr(a)]')), 'set.value'],
  [request({ name: 'X-A', action: { type: 'Set' } }), 'set must be given'],
  [request({ name: 'X-A', action: { type: 'Delete', set: { value: 'b' } } }), 'set must be given'],
  [request(...Array(21).fill(set('X-A', 'b'))), 'at most 20'],
];

test("the API server gives a Route OpenShift's defaults, and refuses what validate refuses", async () => {
  const cluster = await routerCluster();
  const verdict = async (object: object) => {
    const { status, body } = await cluster.request('POST', `${urlOf('Route')}?dryRun=All`, object);
    return status === 201 ? 'accepted' : body.message;
  };
  for (const [spec, reason] of SPECS) {
    const shown = JSON.stringify(spec).slice(0, 200);
    expect.soft(await verdict(web(spec)), shown).toContain(reason);
    expect.soft(routeSchema.safeParse(web(spec)).success, shown).toBe(reason === 'accepted');
  }
  for (const name of ['App.example.com', 'a..b', '*.example.com', `${'a'.repeat(64)}.com`, `${'a.'.repeat(127)}b`]) {
    expect(await verdict(web({ host: name }))).toContain('spec.host');
    expect(await verdict(web({ subdomain: name }))).toContain('spec.subdomain');
  }
  const pieces = ['a', ' ', '%', '%%', '%[ssl_c_der]', '%{+Q}', '[req.hdr(a)', ',lower', ']', '\t', '\u0085', '%[src]'];
  const values = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
  for (const value of fc.sample(values, { seed: 5, numRuns: 200 })) {
    const object = web(request(set('X-A', value)));
    expect((await verdict(object)) === 'accepted', value).toBe(routeSchema.safeParse(object).success);
  }

  // What a Go client sends for fields that it has not set.
  const fromGo = { ...web({ to: { kind: '', name: 'web', weight: null } }), status: { ingress: null } };
  expect(await verdict(fromGo)).toBe('accepted');
  await cluster.put(web({ alternateBackends: [{ name: 'b' }] }), route('any', 'a.example.com', 'web', WILDCARD));
  expect((await cluster.get('Route', 'web')).spec).toEqual({
    host: 'app.example.com',
    to: { kind: 'Service', name: 'web', weight: 100 },
    alternateBackends: [{ kind: 'Service', name: 'b', weight: 100 }],
    wildcardPolicy: 'None',
  });
  const policy = async (name: string, wildcardPolicy: string | null) =>
    (await cluster.request('PATCH', urlOf('Route', name), { spec: { wildcardPolicy } })).body.message ?? 'accepted';
  expect(await policy('web', 'Subdomain')).toContain('immutable');
  expect(await policy('any', null)).toContain('immutable');
  expect(await policy('web', '')).toBe('accepted');

  const conditions = [{ type: 'Admitted', status: 'False', reason: 'HostAlreadyClaimed' }];
  await cluster.setStatus('Route', 'web', { ingress: [{ routerName: 'public', host: 'app.example.com', conditions }] });
  const { stdout } = await cluster.kubectl('get route web -o wide');
  expect(stdout).toMatch(/^web +app\.example\.com +False +web +HostAlreadyClaimed /m);
});

test('--only leaves the Route out, for a cluster that has its own', async () => {
  const host = await bareHost();
  const groups = async (flags: string) => {
    const { items } = JSON.parse((await host.fairlead(`crds -o json ${flags}`)).stdout);
    return [...new Set(items.map(({ spec }) => spec.group))];
  };
  expect(await groups('--only routing')).toEqual([
    'network.deckhouse.io',
    'internal.network.deckhouse.io',
    'fairlead.io',
  ]);
  expect(await groups('--only router')).toEqual(['route.openshift.io']);
  expect(await host.fairlead('crds --only routes')).toMatchObject({ status: 2, stdout: '' });
});
