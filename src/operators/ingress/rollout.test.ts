/** Whole passes of the operator, against a client that writes straight into its caches. */
import { execFileSync } from 'node:child_process';
import { expect, test, vi } from 'vitest';
import { authority } from '../../../test/lab/pki.ts';
import { routerChecks } from '../../cli/router-checks.ts';
import { makeAuthority } from '../../pki/authority.ts';
import { admitAll } from './admission.ts';
import { dataOf, pairIn } from '../../kube/tls-secrets.ts';
import { MANAGER, MANAGER_LABEL, namesOf, ROUTER_NAMESPACE } from './names.ts';
import { Removal } from './removal.ts';
import { Rollout } from './rollout.ts';
import { World } from './world.ts';

// It would list the cluster's Routes.
vi.mock('./served-statuses.ts', () => ({ clearStatuses: () => Promise.resolve() }));

const DAY_MS = 86_400_000;
const OURS = { [MANAGER_LABEL]: MANAGER };
const checks = routerChecks();
const { signal } = new AbortController();

function operator() {
  let version = 0;
  const stamped = (object) => {
    const metadata = { uid: `${++version}`, ...object.metadata, resourceVersion: `${version}` };
    return JSON.parse(JSON.stringify({ ...object, metadata }));
  };
  const stores = new Map<object, Map<string, object>>();
  const client = {
    create: (_kind, object) => Promise.resolve(stamped(object)),
    update: (_kind, _ref, object) => Promise.resolve(stamped(object)),
    get: () => Promise.resolve(undefined),
    delete: (kind, { name }) => Promise.resolve(stores.get(kind)!.delete(name)),
  };
  const log = { info: () => undefined };
  const world = new World(client, log, () => undefined);
  for (const { kind, namespace, informer } of world.watches) {
    const store = new Map<string, object>();
    if (namespace === ROUTER_NAMESPACE || !stores.has(kind)) stores.set(kind, store);
    Object.assign(informer, {
      get: (name: string) => store.get(name),
      list: () => [...store.values()],
      observe: (object) => store.set(object.metadata.name, object),
    });
  }
  const put = (watch, name: string, fields: object, metadata = {}) =>
    watch.informer.observe(stamped({ ...fields, metadata: { name, namespace: watch.namespace, ...metadata } }));
  return {
    world,
    drop: ({ kind }, name: string) => stores.get(kind)!.delete(name),
    put,
    remove: (name: string) => new Removal({ client, log, world }, name).advance(signal),
    putCa: (pair, labels = {}) => put(world.authority, 'router-ca', { data: dataOf(pair) }, { labels }),
    putShard(name: string, more = {}) {
      const spec = { domain: `${name}.example.com`, endpointPublishingStrategy: { type: 'Private' }, ...more };
      put(world.controllers, name, { spec });
    },
    async pass(name: string, image = 'fairlead:1') {
      const { plan, problems } = admitAll({
        controllers: world.controllers.informer.list(),
        defaultDomain: '',
        checks,
        nodes: [],
        pods: [],
        uplink: () => undefined,
        secret: (secret) => world.secrets.watch.get(secret),
        configMap: (configMap) => world.configMaps.watch.get(configMap),
        accepted: (shard) => world.accepted(shard),
        copies: (shard) => (part) => world.configMaps.of(shard, namesOf(shard)[part]),
        avoided: () => [],
      }).get(name)!;
      const rollout = new Rollout({ client, log, world }, name, signal);
      if (plan) await rollout.run(plan, 2, { image, resources: {} }, checks);
      return [...problems, ...rollout.problems].map(({ reason, message }) => `${reason}: ${message}`).join('\n');
    },
  };
}

const pairOf = ({ chain, key }) => ({ certificate: chain, key });

test('an intermediate CA is never renewed, whatever its label, and a self-signed one is on request', async () => {
  const { world, putCa, putShard, pass } = operator();
  putShard('one');
  const intermediate = pairOf(authority('Issuing', { issuer: authority('Root'), expired: true }));
  for (const labels of [{}, OURS]) {
    putCa(intermediate, labels);
    expect(await pass('one')).toMatch(/^AuthorityExpiring.*: have its issuer renew it$/);
    expect(world.authority.get('router-ca')!.data).toEqual(dataOf(intermediate));
  }
  await expect(makeAuthority('new', 1, Date.now(), intermediate)).rejects.toThrow('only its issuer');

  const root = await makeAuthority('old', 100, Date.now() - 90 * DAY_MS);
  putCa(root);
  expect(await pass('one')).toMatch(/^AuthorityExpiring.*label it/);
  putCa(root, OURS);
  expect(await pass('one')).toBe('');
  expect(world.authority.get('router-ca')!.data).not.toEqual(dataOf(root));
});

test('the copy of a ConfigMap that has gone or turned bad lets repairs and upgrades go on, but no edit', async () => {
  const { world, put, drop, putShard, pass } = operator();
  const clientTLS = (name: string) => ({ clientCertificatePolicy: 'Required', clientCA: { name } });
  const deployed = () => JSON.stringify(world.deploymentOf('one')?.spec.template);
  const bundle = authority('Clients').cert;
  put(world.configMaps.watch, 'clients', { data: { 'ca-bundle.pem': bundle } });
  putShard('one', { clientTLS: clientTLS('clients') });
  expect(await pass('one')).toBe('');

  put(world.configMaps.watch, 'clients', { data: { 'ca-bundle.pem': 'spoilt' } });
  expect(await pass('one', 'fairlead:2')).toMatch(/^ConfigMapInvalid.*$/);
  expect(deployed()).toMatch(/fairlead:2.*router-client-ca-one/);
  drop(world.configMaps.watch, 'clients');
  drop(world.deployments.watch, 'router-one');
  expect(await pass('one', 'fairlead:3')).toMatch(/^ConfigMapMissing.*$/);
  expect(deployed()).toMatch(/fairlead:3.*router-client-ca-one/);
  expect(world.configMaps.of('one', 'router-client-ca-one')!.binaryData).toEqual({ 'ca-bundle.pem': btoa(bundle) });

  putShard('one', { clientTLS: clientTLS('typo') });
  expect(await pass('one')).toMatch(/no ConfigMap typo.*\n.*no ConfigMap clients/);
  expect(world.accepted('one')!.spec.clientTLS).toEqual(clientTLS('clients'));
  drop(world.configMaps.watch, 'router-client-ca-one');
  await pass('one', 'fairlead:4');
  expect(deployed()).not.toContain('fairlead:4');
});

test('a generated certificate is renewed and kept while any shard names it', async () => {
  const { world, put, drop, remove, putShard, pass } = operator();
  const naming = (name: string) => ({ defaultCertificate: { name } });
  const generated = () => world.secrets.watch.get('router-certs-one');
  const isMadeAgain = async () => {
    put(world.secrets.watch, 'router-certs-one', { data: {} }, { annotations: generated()!.metadata.annotations });
    await pass('one');
    return !!pairIn(generated());
  };
  putShard('one');
  await pass('one');
  putShard('one', naming('router-certs-one'));
  expect(await pass('one')).toBe('');
  expect(await isMadeAgain()).toBe(true);

  putShard('two', naming('router-certs-one'));
  put(world.secrets.watch, 'own', { data: generated()!.data });
  putShard('one', naming('own'));
  expect([await pass('two'), await pass('one')]).toEqual(['', '']);
  expect(await isMadeAgain()).toBe(true);

  drop(world.controllers, 'one');
  await remove('one');
  expect(await pass('two')).toMatch(/^CertificateOrphaned.*$/);
  putShard('two');
  await pass('two');
  await remove('one');
  expect(generated()).toBeUndefined();

  const { data } = world.secrets.watch.get('own')!;
  put(world.secrets.watch, 'router-certs-one', { data });
  putShard('one', naming('router-certs-one'));
  expect([await pass('one'), generated()!.data]).toEqual(['', data]);
});

function onCurve(curve: string) {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:${curve} -nodes -subj /CN=Odd -addext basicConstraints=CA:TRUE -keyout -`;
  const pem = execFileSync('openssl', args.split(' '), { encoding: 'utf8', stdio: 'pipe' });
  return { chain: pem, key: pem };
}

test.for([
  ['1024 bits', () => authority('Weak', { type: 'rsa1024' })],
  ['SHA-1', () => authority('Weak', { issuer: authority('Root'), digest: 'sha1' })],
  [
    'in the chain has a key',
    () => authority('Sound', { issuer: authority('Weak', { issuer: authority('Root'), type: 'rsa1024' }) }),
  ],
  ['secp256k1', () => onCurve('secp256k1')],
] as const)('an unfit CA (%s) is reported, signs nothing and stops no upgrade', async ([flaw, make]) => {
  const { world, putCa, putShard, pass } = operator();
  putShard('one');
  await pass('one');
  const before = world.secrets.watch.informer.list();
  const ca = pairOf(make());
  for (const labels of [{}, OURS]) {
    putCa(ca, labels);
    expect(await pass('one', 'fairlead:2')).toMatch(
      new RegExp(`^SecretInvalid: .*router-ca is unusable: .*${flaw}.*$`),
    );
    expect(world.authority.get('router-ca')!.data).toEqual(dataOf(ca));
  }
  expect(world.secrets.watch.informer.list()).toEqual(before);
  expect(JSON.stringify(world.deploymentOf('one'))).toContain('fairlead:2');
});
