/** A trace as a tree, and its verdict. */
import type { Way } from '../api/findings/kernel.ts';
import type { RequestFinding } from '../api/findings/router.ts';
import { joinPort } from '../api/ip.ts';
import { TABLES } from '../netlink/entries.ts';
import { nameIn, plural } from '../node/describe.ts';
import { groupBy } from '../node/plan/group-by.ts';
import { nameOf, wayTo } from '../trace/judge-request.ts';
import { isFault, type Path, type Step } from '../trace/model.ts';
import { someOf } from '../trace/words.ts';
import { joinMends, type Finding, type Verdict } from '../trace/verdict.ts';
import type { Paint } from './terminal.ts';

interface Branch {
  readonly text: string;
  readonly twigs?: readonly Branch[];
}

type Row = Branch & { readonly step: Step };

const LABELS: Readonly<Record<Step, string>> = {
  listener: 'arrives',
  shard: 'shard',
  certificate: 'certificate',
  route: 'route',
  endpoints: 'endpoints',
  way: 'way out',
  back: 'way back',
  sent: 'sent',
};
const SHOWN = { endpoints: 8, differences: 8, faults: 5 };

const leaf = (text: string): Branch => ({ text });
const listed = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join(', ');

function some<T>(items: readonly T[], limit: number, draw: (item: T) => Branch): Branch[] {
  const rest = items.length - limit;
  return rest > 1
    ? [...items.slice(0, limit).map(draw), leaf(`and ${rest} more: -o json lists them`)]
    : items.map(draw);
}

function draw(branches: readonly Branch[], paint: Paint, indent = ''): string[] {
  return branches.flatMap(({ text, twigs = [] }, index) => {
    const isLast = index === branches.length - 1;
    const line = paint('dim', `${indent}${isLast ? '└─' : '├─'} `) + text;
    return [line, ...draw(twigs, paint, indent + (isLast ? '   ' : '│  '))];
  });
}

function heading({ local, dev, devs, gateway, fault }: Way): string {
  if (local) return 'stays on this node';
  if (dev === undefined) return fault?.message ?? '';
  return `by ${devs?.join(' or ') ?? dev}${gateway === undefined ? '' : ` through ${gateway}`}`;
}

function decisions({ rule, route, table, local }: Way, paint: Paint): Branch[] {
  if (local) return [];
  const where = table === undefined ? '' : `table ${nameIn(TABLES, table)}: `;
  const rows = [
    ...(rule ? [{ ...rule, text: `rule ${rule.text.replace(/ \(IPv[46]\)$/, '')}` }] : []),
    ...(route ? [{ ...route, text: where + route.text.replace(/ (table|proto) \S+/g, '') }] : []),
  ];
  const width = Math.max(...rows.map(({ text }) => text.length));
  return rows.map(({ text, owner }) => leaf(`${text.padEnd(width)}  ${paint('dim', `# ${owner}`)}`));
}

function certificateRow({ certificate, route }: RequestFinding, now: number): Row[] {
  const step = 'certificate';
  if (!certificate)
    return route?.termination === 'passthrough' ? [{ step, text: "the pod's own: TLS is passed through" }] : [];
  const { names, notAfter, issuer, selfSigned, clientCertificate } = certificate;
  const days = Math.trunc((Date.parse(notAfter) - now) / 86_400_000);
  const date = notAfter.slice(0, 10);
  const expiry = Date.parse(notAfter) < now ? `expired ${date}` : `expires ${date}, in ${plural(days, 'day')}`;
  const source = certificate.route === undefined ? 'the default one' : `from ${certificate.route}`;
  const twigs = [
    leaf(
      listed(
        source,
        selfSigned ? 'self-signed' : `signed by ${issuer}`,
        clientCertificate && `a client's certificate is ${clientCertificate}`,
      ),
    ),
  ];
  return [{ step, text: `${names.join(', ') || 'no name'}; ${expiry}`, twigs }];
}

function routeRow({ route, nearMisses, outcome }: RequestFinding, paint: Paint): Row {
  const misses = nearMisses.map((miss) =>
    leaf(paint('dim', `not ${nameOf(miss)} (${miss.host}${miss.path}), which ${miss.message}`)),
  );
  if (!route)
    return { step: 'route', text: outcome.is === 'no-route' ? `none: ${outcome.status}` : 'none', twigs: misses };
  const { host, path, match, termination, allowlist, rewritten } = route;
  const more = allowlist && allowlist.length > 5 ? ` and ${allowlist.length - 5} more` : '';
  const effects = [
    allowlist && `allows only ${allowlist.slice(0, 5).join(', ') || 'nobody'}${more}`,
    outcome.is === 'redirect' && `redirects with ${outcome.status} to ${outcome.location}`,
    rewritten !== undefined && `rewrites the path to ${rewritten}`,
  ].filter((each) => typeof each === 'string');
  const place = listed(
    `${host || 'any host '}${path}`,
    match !== 'prefix' && match,
    termination && `TLS ${termination}`,
  );
  return { step: 'route', text: `${paint('bold', nameOf(route))}: ${place}`, twigs: [...effects.map(leaf), ...misses] };
}

function endpointsRow({ services, endpoints, route }: RequestFinding, ways: readonly Way[], paint: Paint): Row {
  const width = Math.max(...endpoints.map(({ address, port }) => joinPort(address, port).length));
  let lastWay = '';
  const twigs = some(endpoints, SHOWN.endpoints, (endpoint) => {
    const { address, port, share, health, check, pod } = endpoint;
    const way = wayTo(ways, endpoint);
    const state = health === 'down' ? paint('red', check ? `down (${check.message})` : health) : health;
    const text = `${joinPort(address, port).padEnd(width)}  ${`${Math.round(share * 100)}%`.padStart(4)}  ${listed(state, pod && `pod ${pod}`, way && heading(way))}`;
    const steps = way ? decisions(way, paint) : [];
    const [isRepeat, key] = [JSON.stringify(steps) === lastWay, JSON.stringify(steps)];
    lastWay = key;
    return { text, twigs: isRepeat ? [] : steps };
  });
  const names = services.map(
    ({ name, weight }) => `Service ${name}${services.length > 1 ? ` (weight ${weight})` : ''}`,
  );
  return {
    step: 'endpoints',
    text: `${names.join(', ')}: ${endpoints.length === 0 ? 'none' : `balanced by ${route?.balance ?? ''}`}`,
    twigs,
  };
}

function rowsOf({ listener, request, ways, back, sent }: Path, paint: Paint, now: number): Row[] {
  const rows: Row[] = [];
  if (listener) {
    const { address, port, dev, uplink } = listener;
    const place = `${dev === undefined ? '' : `on ${dev}, `}at ${joinPort(address, port)}`;
    rows.push({
      step: 'listener',
      text: uplink === undefined ? place : `${place}  ${paint('dim', `# Uplink/${uplink}`)}`,
    });
  }
  if (request) {
    const { name, selects, proxyProtocol } = request.router;
    rows.push({
      step: 'shard',
      text: listed(name, selects && `for ${selects}`, proxyProtocol && 'behind the PROXY protocol'),
    });
    rows.push(...certificateRow(request, now));
    if (request.outcome.is !== 'no-proxy' && request.outcome.is !== 'no-handshake') rows.push(routeRow(request, paint));
    if (request.outcome.is === 'forward') rows.push(endpointsRow(request, ways, paint));
  } else
    for (const way of ways)
      rows.push({
        step: 'way',
        text: listed(heading(way), way.source && `from ${way.source}`),
        twigs: decisions(way, paint),
      });
  if (back)
    rows.push({
      step: 'back',
      text: `to ${back.anyClient ? 'any far client' : back.to}, ${heading(back)}`,
      twigs: decisions(back, paint),
    });
  if (sent)
    rows.push({
      step: 'sent',
      text: `from this machine: ${sent.error ?? `${sent.status ?? ''} in ${sent.milliseconds} ms`}`,
    });
  return rows;
}

function titleOf({ node, pod }: Path): string {
  return pod === undefined ? `node ${node}` : `node ${node}, pod ${pod}`;
}

function pathLines(path: Path, paint: Paint, now: number): string[] {
  const rows = rowsOf(path, paint, now);
  const branches = Object.entries(LABELS).flatMap(([step, label]): Branch[] => {
    const remarks = path.remarks.filter((remark) => remark.step === step);
    const { text = remarks[0]?.message, twigs } = rows.find((row) => row.step === step) ?? {};
    const mark = remarks.some(isFault)
      ? paint('red', '✗')
      : remarks.length > 0
        ? paint('yellow', '!')
        : paint('green', '✓');
    return text === undefined ? [] : [{ text: `${mark} ${label.padEnd(12)}${text}`, twigs }];
  });
  const { differences } = path;
  const differs = {
    text: `${paint('yellow', '!')} ${'differs'.padEnd(12)}from what is declared`,
    twigs: some(differences, SHOWN.differences, leaf),
  };
  return [titleOf(path), ...draw([...branches, ...(differences.length > 0 ? [differs] : [])], paint)];
}

/** Of the paths that end alike, one is drawn. */
export function treeLines(paths: readonly Path[], paint: Paint, now: number): string[] {
  const alike = groupBy(paths, ({ request, remarks, differences, ways, back }) => {
    const interfaces = [back?.dev, request ? undefined : ways[0]?.dev];
    return JSON.stringify([
      request?.router.name,
      request?.route,
      remarks.map(({ code }) => code),
      differences,
      interfaces,
    ]);
  });
  return [...alike.values()].flatMap(([first, ...rest]) => [
    ...(first ? pathLines(first, paint, now) : []),
    ...(rest.length > 0
      ? [paint('dim', `The same holds on ${someOf(rest.map(({ node }) => node))}: --node draws one.`)]
      : []),
    '',
  ]);
}

/** An interface's or a resource's name keeps its letter case. */
function sentence(text: string): string {
  return text
    .replace(/^(the|no|nothing|on|a|packets|cannot) /, (word) => word.charAt(0).toUpperCase() + word.slice(1))
    .replace(/[^.?]$/, '$&.');
}

export function verdictLines({ ok, summary, faults, warnings }: Verdict, nodeCount: number, paint: Paint): string[] {
  const lines = (findings: readonly Finding[], mark: string): string[] => {
    const shown = findings.slice(0, SHOWN.faults).map(({ message, nodes }) => {
      const where = nodes.length > 0 && nodes.length < nodeCount ? paint('dim', ` (on ${someOf(nodes)})`) : '';
      return `${mark} ${sentence(message)}${where}`;
    });
    return findings.length > shown.length
      ? [...shown, `${mark} And ${findings.length - shown.length} more: -o json lists them.`]
      : shown;
  };
  const mend = joinMends(faults);
  return [
    ...lines(warnings, paint('yellow', '!')),
    ...(ok ? [`${paint('green', '✓')} ${sentence(summary)}`] : lines(faults, paint('red', '✗'))),
    ...(mend === undefined ? [] : ['', 'This would mend it:', '', ...mend.trimEnd().split('\n')]),
  ];
}
