/** Tenants whose objects are sound but for odd characters in one text field. */
import fc from 'fast-check';
import type { Pair } from '../lab/pki.ts';
import { actions, backend, haproxy, ingress, labelled, route, rule, secret, service, slice, tls } from './manifests.ts';

const PIECES = [...'"\' \n;%#|$\\.*+?()[]{}^,=&\t', '   ', '\r\n', '%%', '\\1', '${HOME}', ' if ', ' <<', ' <<\n'];
const oddText = fc.string({ unit: fc.constantFrom(...PIECES), minLength: 1, maxLength: 4 });

/** The text that a request can show to be literal, as it is before anything is put into it. */
export const PLAIN = { path: '/path', target: '/target', header: 'X-Header', value: 'value', cookie: 'sticky' };

const SHAPES = ['edge', 'reencrypt', 'passthrough', 'ingress'] as const;
type Shape = (typeof SHAPES)[number];

export interface Tenant {
  shape: Shape;
  host: string;
  /** The field that was changed, and its text before and after. Absent for a tenant that is all sound. */
  change?: { field: string; before: string; after: string };
  objects: object[];
}

interface Lab {
  own: Pair;
  plainPort: number;
  securePort: number;
}

const ANNOTATIONS = {
  ...haproxy({
    balance: 'roundrobin',
    timeout: '30s',
    'timeout-tunnel': '1h',
    ip_allowlist: '127.0.0.0/8',
    ip_whitelist: '127.0.0.1',
    'rate-limit-connections': 'true',
    'rate-limit-connections.concurrent-tcp': '100',
    'rate-limit-connections.rate-tcp': '100',
    'rate-limit-connections.rate-http': '100',
    'pod-concurrent-connections': '100',
    disable_cookies: 'false',
    hsts_header: 'max-age=1',
    'set-forwarded-headers': 'append',
    'h1-adjust-case': 'false',
    'rewrite-target': PLAIN.target,
  }),
  'router.openshift.io/haproxy.health.check.interval': '60s',
  'router.openshift.io/cookie_name': PLAIN.cookie,
  'router.openshift.io/cookie-same-site': 'Lax',
};

function sourceOf(shape: Shape, id: string, host: string, { own }: Lab) {
  const place = host + PLAIN.path;
  const headers = actions([[PLAIN.header, PLAIN.value]], [[PLAIN.header, PLAIN.value]]);
  const spec = { subdomain: 'sub', port: { targetPort: 'http' }, alternateBackends: [{ name: 'spare' }] };
  switch (shape) {
    case 'edge':
      return route(
        id,
        place,
        'web',
        { ...spec, ...headers, ...tls('edge', own, { caCertificate: own.cert }) },
        ANNOTATIONS,
      );
    case 'reencrypt': {
      const fields = { externalCertificate: { name: 'own' }, destinationCACertificate: own.cert };
      const annotations = { ...ANNOTATIONS, 'fairlead.io/destination-server-name': own.name };
      return route(id, place, 'web', { ...headers, ...tls('reencrypt', undefined, fields) }, annotations);
    }
    case 'passthrough':
      return route(id, host, 'web', tls('passthrough'), ANNOTATIONS);
    case 'ingress': {
      const fields = { defaultBackend: backend('spare', 'http'), tls: [{ hosts: [host], secretName: 'own' }] };
      const annotations = {
        ...ANNOTATIONS,
        'kubernetes.io/ingress.class': 'fairlead',
        'route.openshift.io/termination': 'edge',
        'route.openshift.io/destination-ca-certificate-secret': 'own',
      };
      return ingress(
        id,
        [rule(place, 'web', 'Prefix', 'http')],
        { ingressClassName: 'fairlead', ...fields },
        annotations,
      );
    }
  }
}

function soundTenant(shape: Shape, n: number, lab: Lab): Tenant {
  const [id, host] = [`n${n}/web`, `h${n}.test`];
  const port = shape === 'reencrypt' || shape === 'passthrough' ? lab.securePort : lab.plainPort;
  const ports = [{ name: 'http', port, protocol: 'TCP', appProtocol: 'http' }];
  const endpoint = { hostname: 'pod', nodeName: 'node', targetRef: { kind: 'Pod', name: 'pod' } };
  const [definition] = service(id);
  const objects = [
    labelled(sourceOf(shape, id, host, lab), { team: 'shop' }),
    {
      ...definition,
      spec: { type: 'ClusterIP', clusterIP: '127.0.0.1', ports: [{ ...ports[0], targetPort: 'http' }] },
    },
    slice(id, 'web', ['127.0.0.1'], ports, endpoint),
    secret(`n${n}/own`, lab.own),
  ];
  return { shape, host, objects: structuredClone(objects) };
}

/** Each text in an object, with the object that holds it. A change to a kind would make it another's object. */
function* textsOf(holder: object, prefix: string): Generator<{ holder: object; key: string; field: string }> {
  for (const [key, value] of Object.entries(holder)) {
    if (typeof value === 'object') yield* textsOf(value, `${prefix}.${key}`);
    else if (typeof value === 'string' && !('apiVersion' in holder && ['apiVersion', 'kind'].includes(key))) {
      yield { holder, key, field: `${prefix}.${key}` };
    }
  }
}

const fieldsOf = ({ objects }: Tenant) => objects.flatMap((object) => [...textsOf(object, object['kind'])]);

/** One sound tenant of each shape, one for each of its text fields, and more for those in `PLAIN`. */
export function oddTenants(seed: number, lab: Lab) {
  const tenants: Tenant[] = [];
  const draws = fc.sample(fc.tuple(oddText, fc.nat()), { seed, numRuns: 1000 });
  for (const shape of SHAPES) {
    const sound = soundTenant(shape, tenants.length, lab);
    tenants.push(sound);
    for (const [index, { holder: first, key, field }] of fieldsOf(sound).entries()) {
      const copies = Object.values(PLAIN).includes(first[key]) && shape !== 'passthrough' ? 7 : 1;
      for (let copy = 0; copy < copies; copy++) {
        const [drawn, position] = draws[tenants.length];
        // Few draws are fit for a header's name, so one text always is.
        const text = copy === 1 ? "#|$'*+^." : drawn;
        const tenant = soundTenant(shape, tenants.length, lab);
        const { holder } = fieldsOf(tenant)[index];
        const before = holder[key];
        // Half go at the end, where most syntaxes take one more word.
        const at = position % 2 ? before.length : (position >> 1) % before.length;
        holder[key] = before.slice(0, at) + text + before.slice(at);
        tenants.push({ ...tenant, change: { field, before, after: holder[key] } });
      }
    }
  }
  return tenants;
}
