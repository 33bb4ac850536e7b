import { expect, test } from 'vitest';
import { route, slice } from '../../test/router/manifests.ts';
import { routeSchema } from './route.ts';
import { endpointSliceSchema } from './service.ts';

const parse = (spec: object) => routeSchema.safeParse({ ...route('r', 'app.test', 'web', spec), status: { a: 1 } });
const header = (name: string, value: string) => ({
  httpHeaders: { actions: { request: [{ name, action: { type: 'Set', set: { value } } }] } },
});

test('numbers may be text, unset words may be empty, and a bad host is left to admission', () => {
  const spec = { host: 'Not A Host', to: { kind: '', name: 'web', weight: '0' }, wildcardPolicy: '' };
  expect(parse({ ...spec, port: { targetPort: '8080' } }).data!.spec).toEqual({
    host: 'Not A Host',
    to: { name: 'web', weight: 0 },
    port: { targetPort: 8080 },
  });
  expect(parse({ port: { targetPort: '8080-tcp' }, ...header('X-A', '5%% %{+Q}[req.hdr(host),lower]') }).success).toBe(
    true,
  );
});

test.for([
  ['path', { path: 'a' }],
  ['to.weight', { to: { name: 'web', weight: '257' } }],
  ['to.kind', { to: { kind: 'Pod', name: 'web' } }],
  ['alternateBackends', { alternateBackends: Array(4).fill({ name: 'web' }) }],
  ['port.targetPort', { port: { targetPort: '65536' } }],
  ['port.targetPort', { port: { targetPort: '' } }],
  ['wildcardPolicy', { host: '', wildcardPolicy: 'Subdomain' }],
  ['path', { path: '/a', tls: { termination: 'passthrough' } }],
  ['tls.key', { tls: { termination: 'passthrough', key: 'SECRET' } }],
  [
    'tls.insecureEdgeTerminationPolicy',
    { tls: { termination: 'passthrough', insecureEdgeTerminationPolicy: 'Allow' } },
  ],
  ['tls.destinationCACertificate', { tls: { termination: 'edge', destinationCACertificate: 'SECRET' } }],
  [
    'tls.externalCertificate',
    { tls: { termination: 'edge', certificate: 'SECRET', externalCertificate: { name: 's' } } },
  ],
  ['httpHeaders.actions.request.0.name', header('Cookie', 'a')],
  ['httpHeaders.actions.request.0.action.set.value', header('X-A', 'SECRET %[res.hdr(a)]')],
  ['httpHeaders.actions.request.0.action.set.value', header('X-A', 'SECRET\r\n')],
] as const)('a wrong %s is named, and no secret is quoted', ([field, spec]) => {
  const issues = parse(spec).error!.issues;
  expect(issues.map(({ path }) => path.join('.'))).toEqual([`spec.${field}`]);
  expect(issues[0].message).toMatch(/^must (?!.*SECRET)/);
});

test("an EndpointSlice's addresses must be of its type, and unknown fields are ignored", () => {
  const mixed = slice('s', 'web', ['10.0.0.1', '2001:db8::1'], [{ port: '80' }], { zone: 'a' });
  expect(endpointSliceSchema.safeParse(mixed).error!.issues).toMatchObject([
    { path: ['endpoints', 1, 'addresses', 0] },
  ]);
  expect(endpointSliceSchema.safeParse({ ...mixed, endpoints: null, ports: null }).success).toBe(true);
});
