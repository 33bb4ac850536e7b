/** Random routes, rules and Routes, and `trace` against `ip route get` and a real request. */
import { expect } from 'vitest';
import { routingTable, rule, ruleSet, uplink } from '../lab/routing.ts';
import { dice } from '../router/dice.ts';
import { haproxy, ingress, route, rule as ingressRule, service, tls, WILDCARD } from '../router/manifests.ts';
import { serve } from '../router/served.ts';
import { CLIENT, edge, RUN, SECOND } from './edge.ts';

const HOSTS = ['a.shop.test', 'b.shop.test', 'other.test'];
const PATHS = ['', '/', '/a', '/a/', '/a/b', '/ab'];
const CLIENTS = [CLIENT, '203.0.113.200'];
const PODS = ['one', 'two', 'three'];
const TERMINATIONS = ['Allow', 'Redirect', 'None'].map((policy) =>
  tls('edge', undefined, { insecureEdgeTerminationPolicy: policy }),
);
const ANNOTATIONS = [{}, {}, haproxy({ 'rewrite-target': '/new' }), haproxy({ ip_allowlist: '203.0.113.0/25' })];
const [BACK, ASTRAY] = [{ gateway: '198.51.100.1' }, { gateway: '192.0.2.1' }];

function randomObjects({ below, pick, some }: ReturnType<typeof dice>) {
  const sites = Array.from({ length: 8 }, (_, n) => {
    const [id, place, to] = [
      `${pick(['red', 'red', 'red', 'blue'])}/r${n}`,
      pick(HOSTS) + pick(PATHS),
      pick([...PODS, ...PODS, 'missing']),
    ];
    if (below(5) === 0) return ingress(id, [ingressRule(place, to, pick(['Prefix', 'Exact']))]);
    const wildcard = place.includes('.shop') && below(5) === 0 && WILDCARD;
    return route(id, place, to, { ...pick([{}, ...TERMINATIONS]), ...wildcard }, pick(ANNOTATIONS));
  });
  const targets = [BACK, BACK, BACK, ASTRAY, { type: 'blackhole' }, { type: 'throw' }];
  const tables = [100, 101].map((id) => {
    const routes = some(['0.0.0.0/0', '203.0.113.0/25', '203.0.113.200/32']).map((destination) => ({
      destination,
      ...pick(targets),
    }));
    return routingTable(`t${id}`, [{ destination: '10.244.0.0/24', dev: 'pods' }, ...routes], { ipRoutingTableID: id });
  });
  const selectors = [
    { from: [`${SECOND}/32`] },
    { to: ['203.0.113.128/25'] },
    { sportRange: { start: 443 }, ipProto: 6 },
    { from: ['192.0.2.0/24'], not: true },
  ];
  const rules = [0, 1].map((n) => rule(pick([100, 32200]) + n, pick(selectors), pick([100, 101])));
  const uplinks = below(4) === 0 ? [] : [uplink('second', { interface: 'eth1', gateways: [BACK.gateway] })];
  return [...sites, ...tables, ruleSet('rules', rules), ...uplinks];
}

/** Gives the kinds of answer that it met. */
export async function checkAgreement(seed: number, rounds: number, requests: number) {
  const draw = dice(seed);
  const site = await edge();
  const pods = await Promise.all(PODS.map((name) => site.pod(name)));
  const services = ['red', 'blue'].flatMap((namespace) =>
    pods.flatMap((pod) => service(`${namespace}/${pod.name}`, pod)),
  );
  const local = { ...site, answers: (target, who) => site.answers(target, who, site.client.with({ port: 80 })) };
  const router = await serve(local, [], { args: `${RUN} --allow-wildcard-routes` });
  const met = new Set<string>();

  async function check(scheme: string, target: string, from: string, objects: object[]) {
    const context = `${scheme}://${target} from ${from} among ${JSON.stringify(objects)}`;
    const { verdict, paths } = await site.trace(`${scheme}://${target} --from ${from} --to ${SECOND} -f site.yaml`);
    const [{ back, request, differences }] = paths;
    expect(differences, context).toEqual([]);
    const ports = `ipproto tcp sport ${scheme === 'http' ? 80 : 443} dport 50000`;
    const [way] = await site.host.ip(`route get ${from} from ${SECOND} ${ports}`).catch(() => []);
    const table = back.fault ? undefined : back.table === 254 ? undefined : String(back.table);
    expect([back.dev, back.gateway, table], context).toEqual([way?.dev, way?.gateway, way?.table]);
    if (way?.dev !== 'eth1') {
      expect(
        verdict.faults.map(({ code }) => code),
        context,
      ).toContain(way ? 'wrong-return-uplink' : 'blackhole');
      return met.add(way ? 'astray' : 'blackhole');
    }

    const real = await site
      .visitor(scheme, from)
      .get(target)
      .catch(() => undefined);
    const { outcome, endpoints, route: matched } = request;
    const served = outcome.is === 'forward' && endpoints.length > 0;
    const told = {
      status: outcome.is === 'forward' ? (served ? 200 : 503) : outcome.status,
      location: outcome.location,
      pod: served ? pods.find(({ port }) => port === endpoints[0].port)!.name : undefined,
      url: served ? (matched.rewritten ?? target.slice(target.indexOf('/'))) : undefined,
    };
    expect(
      { status: real?.status, location: real?.headers.location, pod: real?.echo?.name, url: real?.echo?.url },
      context,
    ).toEqual(told);
    expect(verdict.ok, context).toBe((real?.status ?? 500) < 400);
    return met.add(String(real?.status ?? 'closed'));
  }

  for (let round = 0; round < rounds; round++) {
    const objects = randomObjects(draw);
    await router.edit([...objects, ...services]);
    const asked = Array.from({ length: requests }, () => {
      const target = `${draw.pick([...HOSTS, ...HOSTS, 'c.shop.test'])}${draw.pick(['/', '/a', '/a/', '/a/b/c?q=1', '/ab'])}`;
      return check(draw.pick(['http', 'http', 'https']), target, draw.pick(CLIENTS), objects);
    });
    await Promise.all(asked);
  }
  return [...met].sort();
}
