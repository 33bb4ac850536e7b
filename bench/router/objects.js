// Application number n: a Service, its EndpointSlice, and a Route or an Ingress for a host of its own.
import { execFileSync } from 'node:child_process';
import { X509Certificate } from 'node:crypto';
import { POD_ADDRESS, POD_PORTS } from './pods.js';

const inDefault = (api, plural) => `/${api}/namespaces/default/${plural}`;
export const ROUTES = inDefault('apis/route.openshift.io/v1', 'routes');
export const INGRESSES = inDefault('apis/networking.k8s.io/v1', 'ingresses');
export const SLICES = inDefault('apis/discovery.k8s.io/v1', 'endpointslices');
export const SERVICES = inDefault('api/v1', 'services');

export const hostOf = (name) => `${name}.apps.example.com`;
export const appNames = (count, from = 0) => Array.from({ length: count - from }, (_, n) => `app-${from + n}`);

export function service(name, appProtocol) {
  const spec = { clusterIP: 'None', ports: [{ name: 'http', port: 80, appProtocol }] };
  return { apiVersion: 'v1', kind: 'Service', metadata: { name }, spec };
}

export function slice(name, port = POD_PORTS.blue, { appProtocol, address = POD_ADDRESS } = {}) {
  return {
    apiVersion: 'discovery.k8s.io/v1',
    kind: 'EndpointSlice',
    metadata: { name, labels: { 'kubernetes.io/service-name': name } },
    addressType: 'IPv4',
    endpoints: [{ addresses: [address], conditions: { ready: true } }],
    ports: [{ name: 'http', port, appProtocol }],
  };
}

export function route(name, to = name, more = {}) {
  const spec = { host: hostOf(name), to: { kind: 'Service', name: to }, ...more };
  return { apiVersion: 'route.openshift.io/v1', kind: 'Route', metadata: { name }, spec };
}

export function ingress(name, to = name) {
  const paths = [{ path: '/', pathType: 'Prefix', backend: { service: { name: to, port: { name: 'http' } } } }];
  const spec = { rules: [{ host: hostOf(name), http: { paths } }] };
  return { apiVersion: 'networking.k8s.io/v1', kind: 'Ingress', metadata: { name }, spec };
}

const NEW_KEYS = { ECDSA: 'ec -pkeyopt ec_paramgen_curve:P-256', RSA: 'rsa:2048' };

/** Self-signed. */
export function certificateFor(host, keyType = 'ECDSA') {
  const args = `req -x509 -newkey ${NEW_KEYS[keyType]} -nodes -keyout - -subj /CN=${host}`.split(' ');
  const pem = execFileSync('openssl', [...args, '-addext', `subjectAltName=DNS:${host}`], { stdio: 'pipe' }).toString();
  const [key, certificate] = pem.split(/(?=-----BEGIN CERTIFICATE)/);
  return { key, keyType, certificate, pem, der: new X509Certificate(certificate).raw };
}
