/** What a router's answer means for the request. */
import type { Way } from '../api/findings/kernel.ts';
import type { RequestFinding } from '../api/findings/router.ts';
import { joinPort } from '../api/ip.ts';
import { judgeWay } from './judge-kernel.ts';
import { fault, lesser, warning, type Code, type Remark, type Request } from './model.ts';

type NearMiss = RequestFinding['nearMisses'][number];
type Endpoint = RequestFinding['endpoints'][number];

const SOON_MS = 14 * 86_400_000;
const KEPT_OUT: Partial<Record<NearMiss['cause'], Code>> = {
  claimed: 'host-claimed',
  refused: 'route-refused',
  'other-shard': 'no-shard',
};

export function nameOf({ kind, namespace, name }: Pick<NearMiss, 'kind' | 'namespace' | 'name'>): string {
  return `${kind} ${namespace}/${name}`;
}

export function wayTo(ways: readonly Way[], { address, port }: Endpoint): Way | undefined {
  return ways.find(({ to, toPort }) => to === address && toPort === port);
}

function judgeCertificate({ certificate }: RequestFinding, host: string, now: number): Remark[] {
  if (!certificate) return [];
  const { route, notBefore, notAfter, coversHost, selfSigned, names } = certificate;
  const subject = route === undefined ? 'the default certificate' : `the certificate of ${route}`;
  const expired = (message: string): Remark[] => [fault('certificate', 'expired-certificate', `${subject} ${message}`)];
  if (Date.parse(notAfter) < now) return expired(`expired on ${notAfter.slice(0, 10)}`);
  if (Date.parse(notBefore) > now) return expired(`is not valid before ${notBefore}`);
  const doubts = [
    !coversHost && `is not for ${host} but for ${names.join(', ') || 'no name'}`,
    selfSigned && 'is self-signed',
    Date.parse(notAfter) - now < SOON_MS && `expires on ${notAfter.slice(0, 10)}`,
  ].filter(Boolean);
  return doubts.length === 0
    ? []
    : [warning('certificate', 'doubtful-certificate', `${subject} ${doubts.join(', and ')}`)];
}

/** The routes that would have had the request, were they admitted. */
function keptOut({ nearMisses }: RequestFinding): Remark[] {
  return nearMisses.flatMap((miss) => {
    const code = KEPT_OUT[miss.cause];
    return code && miss.wouldWin ? [fault('route', code, `${nameOf(miss)} ${miss.message}`)] : [];
  });
}

function judgeEndpoint(endpoint: Endpoint, all: readonly Endpoint[], way: Way | undefined): Remark[] {
  const { address, port, service, health, check } = endpoint;
  const place = joinPort(address, port);
  if (way?.fault) return judgeWay('endpoints', `the endpoint ${place}`, way);
  if (health !== 'down') return [];
  const portWorks = all.some((other) => other.service === service && other.port === port && other.health === 'up');
  if (!check?.refused || portWorks)
    return [
      fault('endpoints', 'no-healthy-endpoint', `${place} fails its health check${check ? `: ${check.message}` : ''}`),
    ];
  const message = `nothing listens on ${place}: check the targetPort of the Service ${service}`;
  return [fault('endpoints', 'wrong-target-port', message)];
}

/** While some endpoint takes requests, only those that do can fail one. */
function judgeEndpoints({ services, endpoints, route }: RequestFinding, ways: readonly Way[]): Remark[] {
  const isServed = endpoints.some(({ share }) => share > 0);
  const remarks = [
    ...services.flatMap(({ fault: found }) => {
      const remark = found && fault('endpoints', found.code, found.message);
      return remark ? [isServed ? lesser(remark) : remark] : [];
    }),
    ...endpoints.flatMap((endpoint) =>
      judgeEndpoint(endpoint, endpoints, wayTo(ways, endpoint)).map((remark) =>
        isServed && endpoint.share === 0 ? lesser(remark) : remark,
      ),
    ),
  ];
  if (isServed || remarks.length > 0) return remarks;
  const why = services.every(({ weight }) => weight === 0)
    ? 'each of its Services has the weight 0'
    : 'none takes new requests';
  return [fault('endpoints', 'no-ready-endpoint', `${route ? nameOf(route) : 'the route'} has no endpoint: ${why}`)];
}

function judgeOutcome(
  finding: RequestFinding,
  request: Request,
  from: string | undefined,
  ways: readonly Way[],
): Remark[] {
  const { outcome, route, nearMisses } = finding;
  const rivals = keptOut(finding);
  const name = route ? nameOf(route) : 'the route';
  switch (outcome.is) {
    case 'no-proxy':
      return [fault('shard', 'no-router', outcome.message)];
    case 'no-handshake':
      return [fault('certificate', 'no-handshake', outcome.message), ...rivals];
    case 'no-route': {
      const answer = `so the answer is ${outcome.status}`;
      if (rivals.length > 0) return rivals.map((remark) => ({ ...remark, message: `${remark.message}, ${answer}` }));
      const [nearest] = nearMisses;
      const hint = nearest ? `: ${nameOf(nearest)} ${nearest.message}` : '';
      return [fault('route', 'no-http-route', `no route takes ${request.host}${request.path}, ${answer}${hint}`)];
    }
    case 'denied':
      return [fault('route', 'allowlist', `the allowlist of ${name} does not admit ${from ?? 'anyone'}`)];
    case 'redirect':
      return rivals.map(lesser);
    case 'forward': {
      const unjudged = route?.allowlist && from === undefined;
      return [
        ...rivals.map(lesser),
        ...(unjudged ? [warning('route', 'allowlist', `${name} has an allowlist: name the client with --from`)] : []),
        ...judgeEndpoints(finding, ways),
      ];
    }
  }
}

export function judgePort({ router, outcome }: RequestFinding, { scheme, port }: Request): Remark[] {
  const open = router.ports[scheme];
  if (open === port || outcome.is === 'no-proxy') return [];
  const instead = open === undefined ? 'it has no port for that' : `it does on port ${open}`;
  return [fault('listener', 'no-listener', `the router serves no ${scheme.toUpperCase()} on port ${port}: ${instead}`)];
}

export function judgeRequest(
  finding: RequestFinding,
  request: Request,
  from: string | undefined,
  ways: readonly Way[],
  now: number,
): Remark[] {
  const { unready } = finding.router;
  return [
    ...(unready === undefined ? [] : [warning('shard', 'unready', `the router is not ready: ${unready}`)]),
    ...judgeCertificate(finding, request.host, now),
    ...judgeOutcome(finding, request, from, ways),
  ];
}
