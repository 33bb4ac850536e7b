import { expect, test } from 'vitest';
import { authority, certificate } from '../../../test/lab/pki.ts';
import { route, secret, service, tls } from '../../../test/router/manifests.ts';
import { tableWith, verdictOf } from '../../../test/router/verdicts.ts';
import { readAuthority } from '../certificates.ts';

const WEB = service('web', { address: '10.0.0.1', port: 443, appProtocol: 'h2c' });
const [ca, one, two] = [authority('ca'), certificate('one'), certificate('two')];
const EXTERNAL = tls('edge', undefined, { externalCertificate: { name: 's' } });

function following(objects: object[]) {
  const table = tableWith();
  const outcomes = {};
  const settle = () => {
    for (const { after } of table.settle().transitions) outcomes[after!.object.metadata.name] = after!.routes[0];
    return outcomes;
  };
  table.replaceAll([...objects, ...WEB]);
  return { table, settle };
}

test('a route follows its Secret, and holds its claim only while that is usable', () => {
  const { table, settle } = following([route('old', 'app.test', 'web', EXTERNAL), route('young', 'app.test', 'web')]);
  const after = (object?: object) => {
    if (object) table.upsert(object);
    const { old, young } = settle();
    return [old.refusal?.reason ?? old.served.presents.certificate.fingerprint, young.refusal?.reason];
  };
  const missing = (deleted: boolean) => ({
    kind: 'Secret',
    metadata: { name: 's' },
    missing: { deleted, message: 'no' },
  });
  expect(after()).toEqual(['ExternalCertificateGetFailed', undefined]);
  expect(after(secret('s', one))).toEqual([one.fingerprint, 'HostAlreadyClaimed']);
  expect(after(secret('other/s', two))).toEqual([one.fingerprint, 'HostAlreadyClaimed']);
  expect(after(secret('s', one, 'Opaque'))).toEqual(['ExternalCertificateValidationFailed', undefined]);
  expect(after(secret('s', { ...one, key: two.key }))).toEqual(['ExternalCertificateValidationFailed', undefined]);
  const stringData = { 'tls.crt': two.cert, 'tls.key': two.key };
  expect(after({ ...secret('s', one), stringData })).toEqual([two.fingerprint, 'HostAlreadyClaimed']);
  expect(after(missing(true))).toEqual(['ExternalCertificateSecretDeleted', undefined]);
  expect(after(missing(false))).toEqual(['ExternalCertificateGetFailed', undefined]);
});

test('routes share one parsed certificate, and are refused together when HAProxy will not load it', () => {
  const edge = (name: string, pair: object) => route(name, `${name}.test`, 'web', tls('edge', pair));
  const { table, settle } = following([edge('a', one), edge('b', one), edge('c', two)]);
  const { a, b } = settle();
  expect(a.served.presents.certificate).toBe(b.served.presents.certificate);
  table.refuseMaterial(a.served.presents.certificate.id, 'no');
  expect(Object.values(settle()).map(({ refusal }) => refusal?.message)).toEqual(['no', 'no', undefined]);
  table.upsert(edge('a', two));
  expect(settle().a.refusal).toBeUndefined();
});

test('re-encryption verifies by its own CA, else by the default one and a name, and never by none', () => {
  const own = tls('reencrypt', undefined, { destinationCACertificate: one.cert });
  const { table, settle } = following([
    route('own', 'own.test', 'web', own),
    route('named', 'named.test', 'web', own, { 'fairlead.io/destination-server-name': 'Pod.test' }),
    route('bare', 'bare.test', 'web', tls('reencrypt')),
  ]);
  expect(settle().bare.refusal).toMatchObject({ reason: 'ExtendedValidationFailed', message: /destination-ca-path/ });
  table.setDestinationCa(readAuthority(ca.cert));
  expect(Object.values(settle()).map(({ served }) => served.servers[0])).toMatchObject([
    { http2: false, trust: { authority: { pem: one.cert }, serverName: undefined } },
    { http2: false, trust: { authority: { pem: one.cert }, serverName: 'pod.test' } },
    { http2: false, trust: { authority: { pem: ca.cert }, serverName: 'web.default.svc' } },
  ]);
});

test('with external certificates off, a route gets the default one and a warning', () => {
  const objects = [route('r', 'app.test', 'web', EXTERNAL), secret('s', one), WEB];
  expect(verdictOf(objects, { policy: { allowExternalCertificates: false } })).toMatchObject({
    routes: [{ served: { presents: undefined } }],
    warnings: [{ reason: 'ExternalCertificateIgnored' }],
  });
});

test('a malformed Route is refused under its host', () => {
  const malformed = { kind: 'Route', metadata: { name: 'r' }, host: 'app.test', malformed: 'why' };
  expect(verdictOf([malformed]).routes).toMatchObject([{ host: 'app.test', refusal: { message: 'why' } }]);
});
