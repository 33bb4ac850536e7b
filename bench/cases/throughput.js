// Kept-alive requests over 3,000 hosts whose routes were added live, beside a minimal HAProxy and Traefik.
import { once } from 'node:events';
import { get } from 'node:http';
import { LOAD } from '../../scripts/setup/programs.js';
import { installPrograms } from '../../scripts/setup/system-packages.js';
import { dialerIn } from '../dial.js';
import { alternate, median } from '../figures.js';
import { DIE_WITH_PARENT, FAIRLEAD, printed, withHost } from '../host.js';
import { grpcLoad, wrk, wrkScript } from '../router/load.js';
import { startMinimal } from '../router/minimal.js';
import { appNames, certificateFor, hostOf, route, service, slice } from '../router/objects.js';
import { addressOf, POD_ADDRESS, POD_PORTS, startPods } from '../router/pods.js';
import { installTraefik, startTraefik } from '../router/traefik.js';
import { visitor } from '../router/visitor.js';

const NAMES = appNames(3000);
const HOSTS = NAMES.map(hostOf);
const [ROUNDS, SECONDS] = [9, 2];
const PORTS = {
  fairlead: { http: 8080, https: 8443 },
  minimal: { http: 8081, https: 8444 },
  traefik: { http: 8082, https: 8445 },
};

/** It starts with as many other routes, so that its pool has room and the measured ones all come live. */
async function startFairlead(host, visit, certificates) {
  const write = (objects) =>
    host.write('site.json', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));
  const base = [service('web'), slice('web'), route('marker', 'web')];
  const file = write([...base, ...NAMES.map((name) => route(`old-${name}`, 'web'))]);
  const { http, https } = PORTS.fairlead;
  const router = host.start(
    [...DIE_WITH_PARENT, ...FAIRLEAD, 'run', '-f', file, `--http-port=${http}`, `--https-port=${https}`],
    {
      DEFAULT_CERTIFICATE: certificates.wildcard.pem,
    },
  );
  let log = '';
  router.stderr.on('data', (text) => (log += text));
  await printed(router.stderr, 'ready: ');
  write(base);
  await printed(router.stderr, 'removed');

  const { certificate, key } = certificates.grpc;
  write([
    ...NAMES.flatMap((name, n) => [service(name), slice(name, POD_PORTS.blue, { address: addressOf(n) })]),
    ...[service('grpc', 'h2c'), slice('grpc', POD_PORTS.grpc, { appProtocol: 'h2c' })],
    route('grpc', 'grpc', { tls: { termination: 'edge', certificate, key } }),
    ...NAMES.map((name) => route(name, name, { tls: { termination: 'edge', insecureEdgeTerminationPolicy: 'Allow' } })),
  ]);
  await visit.answers(HOSTS.at(-1), 'blue');
  return () => {
    if (/HAProxy is re/.test(log)) throw new Error(`the routes were not all added live:\n${log.slice(-1000)}`);
  };
}

function startPeer(host, { wildcard, grpc }) {
  const { http, https } = PORTS.traefik;
  const urlOf = (name, n) =>
    name === 'grpc' ? `h2c://${POD_ADDRESS}:${POD_PORTS.grpc}` : `http://${addressOf(n)}:${POD_PORTS.blue}`;
  const byName = (value) => Object.fromEntries([...NAMES, 'grpc'].map((name, n) => [name, value(name, n)]));
  const pairOf = ({ certificate, key }) => ({ certFile: certificate, keyFile: key });
  const config = {
    http: {
      routers: byName((name) => ({ rule: `Host(\`${hostOf(name)}\`)`, service: name })),
      services: byName((name, n) => ({
        loadBalancer: { servers: [{ url: urlOf(name, n) }], sticky: { cookie: { httpOnly: true } } },
      })),
    },
    tls: { certificates: [pairOf(wildcard), pairOf(grpc)] },
  };
  startTraefik(host, [
    `--providers.file.filename=${host.write('traefik.yaml', JSON.stringify(config))}`,
    ...[`--entryPoints.web.address=:${http}`, `--entryPoints.tls.address=:${https}`, '--entryPoints.tls.http.tls'],
  ]);
}

/** The sticky cookie that a router gives for each host. */
async function cookiesFrom(dial, port) {
  const cookies = [];
  for (const host of HOSTS) {
    const socket = await dial({ host: '127.0.0.1', port });
    const [response] = await once(get({ headers: { host }, createConnection: () => socket }), 'response');
    cookies.push(response.resume().headers['set-cookie'][0].split(';')[0]);
    socket.destroy();
  }
  return cookies;
}

async function startAll(host) {
  const dial = dialerIn(host);
  const visitors = Object.fromEntries(Object.entries(PORTS).map(([name, { http }]) => [name, visitor(dial, http)]));
  const certificates = { wildcard: certificateFor(hostOf('*')), grpc: certificateFor(hostOf('grpc')) };
  const certificateFiles = Object.entries(certificates).map(([name, { pem }]) => host.write(`${name}.pem`, pem));
  // They share their ports. One would run out of files, with each router keeping thousands of connections.
  for (let n = 0; n < 3; n++) await startPods(host);
  await startMinimal(host, PORTS.minimal, { names: NAMES, grpc: ['grpc'], certificateFiles });
  const expectNoReload = await startFairlead(host, visitors.fairlead, certificates);
  startPeer(host, certificates);

  const fresh = host.write('fresh.lua', wrkScript(HOSTS));
  const returning = {};
  for (const [name, { http }] of Object.entries(PORTS)) {
    await visitors[name].answers(HOSTS.at(-1), 'blue', 10);
    returning[name] = host.write(`${name}.lua`, wrkScript(HOSTS, await cookiesFrom(dial, http)));
  }
  const loads = {
    http: (name, seconds) => wrk(host, fresh, `http://127.0.0.1:${PORTS[name].http}`, seconds),
    cookie: (name, seconds) => wrk(host, returning[name], `http://127.0.0.1:${PORTS[name].http}`, seconds),
    tls: (name, seconds) => wrk(host, fresh, `https://127.0.0.1:${PORTS[name].https}`, seconds),
    grpc: (name, seconds) => grpcLoad(host, hostOf('grpc'), PORTS[name].https, seconds),
  };
  return { loads, expectNoReload };
}

/** Each rate is a median, and each share the median of the rounds' shares of the floor. */
async function compare(load) {
  const each = (seconds) => Object.fromEntries(Object.keys(PORTS).map((name) => [name, () => load(name, seconds)]));
  await alternate(1, each(1));
  const rates = await alternate(ROUNDS, each(SECONDS));
  const shareOf = (name) => median(rates[name].map((rate, round) => rate / rates.minimal[round]));
  const perSecond = (name) => `${Math.round(median(rates[name])).toLocaleString('en')}/s`;
  return {
    ours: perSecond('fairlead'),
    peer: `a minimal HAProxy ${perSecond('minimal')}, Traefik ${perSecond('traefik')} (${shareOf('traefik').toFixed(2)}×)`,
    ratio: shareOf('fairlead'),
    traefik: shareOf('traefik'),
  };
}

export async function measure(scratch) {
  installTraefik();
  await installPrograms(LOAD);
  return withHost(scratch, async (host) => {
    const { loads, expectNoReload } = await startAll(host);
    const plain = await compare(loads.http);
    const rows = [
      {
        work: 'Kept-alive requests over 3,000 hosts, each answered with a cookie',
        ...{ ...plain, target: 'at least 0.85×', met: plain.ratio >= 0.85 },
        chart: { throughput: { 'Floor: a minimal HAProxy': 1, Fairlead: plain.ratio, Traefik: plain.traefik } },
      },
      { work: 'The same, from clients that send the cookie', ...(await compare(loads.cookie)) },
      { work: 'The same over TLS', ...(await compare(loads.tls)) },
      { work: 'gRPC calls to one host', ...(await compare(loads.grpc)) },
    ];
    expectNoReload();
    return rows;
  });
}
