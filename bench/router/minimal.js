// The floor: one map lookup, a backend for each host, the forwarded headers and a sticky cookie.
import { createHash } from 'node:crypto';
import { startHaproxy } from './haproxy.js';
import { hostOf } from './objects.js';
import { addressOf, POD_ADDRESS, POD_PORTS } from './pods.js';

const md5 = (text) => createHash('md5').update(text).digest('hex');

/** `secure` has the certificate of each host that has one. Those in `grpc` lead to the pod that speaks HTTP/2. */
export function startMinimal(host, ports, { names, grpc, certificateFiles }) {
  const map = host.write('minimal.map', [...names, ...grpc].map((name) => `${hostOf(name)} ${name}\n`).join(''));
  const frontend = `frontend public
  bind :${ports.http}
  bind :${ports.https} ssl ${certificateFiles.map((file) => `crt ${file}`).join(' ')} alpn h2,http/1.1
  http-request add-header X-Forwarded-For %[src]
  http-request add-header X-Forwarded-Host %[req.hdr(host)]
  http-request add-header X-Forwarded-Port %[dst_port]
  http-request add-header X-Forwarded-Proto %[ssl_fc,iif(https,http)]
  http-request add-header Forwarded for=%[src];host=%[req.hdr(host)];proto=%[ssl_fc,iif(https,http)]
  use_backend %[req.hdr(host),field(1,:),map_str(${map})]`;
  const backend = (name, server) => `backend ${name}
  cookie ${md5(name)} insert indirect nocache httponly
  server pod ${server} cookie ${md5(server)}`;
  const backends = [
    ...names.map((name, n) => backend(name, `${addressOf(n)}:${POD_PORTS.blue}`)),
    ...grpc.map((name) => backend(name, `${POD_ADDRESS}:${POD_PORTS.grpc} proto h2`)),
  ];
  // As Fairlead has them. Otherwise the floor would lose connections that it could reuse.
  const pools = ['tune.pool-low-fd-ratio 70', 'tune.pool-high-fd-ratio 80'];
  return startHaproxy(host, pools, [frontend, ...backends], ports.http);
}
