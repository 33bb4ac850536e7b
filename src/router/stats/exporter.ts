/** Turns what the proxy shows of itself into metrics. */
import { joinPort } from '../../api/ip.ts';
import { inTurns, type Steps } from '../../reconcile/steps.ts';
import { messageOf } from '../../telemetry/errors.ts';
import type { Logger } from '../../telemetry/log.ts';
import type { Certificate, ServedRoute, Server } from '../model.ts';
import type { Figures, ProxyView, Reading } from '../observation.ts';
import { Exposition, label, paced, type Sample } from './exposition.ts';
import { FAMILIES, type Family, type Scope } from './families.ts';
import { mergeFigures, type History, type Members } from './merge.ts';
import { processMetrics } from './process.ts';

/** By their labels. */
type Rows = Map<string, Members>;

const BACKEND_LABELS = { edge: 'https-edge', reencrypt: 'https', passthrough: 'tcp' };

function routeLabels({ namespace, name }: Pick<ServedRoute, 'namespace' | 'name'>): string {
  return `${label('namespace', namespace)},${label('route', name)}`;
}

function serverLabels({ address, port, pod, service }: Server): string {
  const server = joinPort(address, port);
  return `${label('pod', pod)},${label('server', server)},${label('service', service)}`;
}

function* rowsOf({ frontends, otherBackends, routes }: Reading): Steps<Record<Scope, Rows>> {
  const rows: Record<Scope, Rows> = { frontend: new Map(), backend: new Map(), server: new Map() };
  const add = (scope: Scope, labels: string, id: string, figures: Figures): void => {
    const members = rows[scope].get(labels) ?? new Map<string, Figures>();
    // A Route and an Ingress of one name can have routes that look alike.
    rows[scope].set(labels, members.set(members.has(id) ? `${id} ${members.size}` : id, figures));
  };
  for (const [name, figures] of frontends) add('frontend', label('frontend', name), '', figures);
  for (const [name, figures] of otherBackends) {
    add('backend', `${label('backend', `other/${name}`)},${routeLabels({ namespace: '', name: '' })}`, '', figures);
  }
  yield* paced(routes, ({ route, figures, servers }) => {
    const [labels, id] = [routeLabels(route), `${route.match} ${route.host}${route.path}`];
    add(
      'backend',
      `backend="${route.termination ? BACKEND_LABELS[route.termination] : 'http'}",${labels}`,
      id,
      figures,
    );
    for (const each of servers) add('server', `${labels},${serverLabels(each.server)}`, id, each.figures);
  });
  return rows;
}

function* samplesOf({ columns }: Family, rows: readonly (readonly [string, Figures])[]): Iterable<Sample> {
  for (const [labels, figures] of rows) for (const [column, more] of columns) yield [labels + more, figures[column]];
}

function* addExpiries(text: Exposition, routes: readonly ServedRoute[], byDefault: Certificate): Steps<void> {
  const expiries = new Map<string, number>();
  yield* paced(routes, (route) => {
    if (!route.presents) return;
    const labels = `${label('host', route.host)},${routeLabels(route)}`;
    expiries.set(labels, Math.min(route.presents.certificate.notAfter / 1000, expiries.get(labels) ?? Infinity));
  });
  const name = 'certificate_expiry_timestamp_seconds';
  yield* text.add(`fairlead_router_${name}`, "When a route's certificate expires, in seconds since 1970.", expiries);
  yield* text.add(`fairlead_router_default_${name}`, 'When the default certificate expires, in seconds since 1970.', [
    ['', byDefault.notAfter / 1000],
  ]);
}

export class Exporter {
  readonly #serverThreshold: number;
  readonly #log: Logger;
  readonly #histories = new Map<Scope, Map<string, History>>();
  #scrapes = 0;
  #unreadableRows = 0;

  constructor(serverThreshold: number, log: Logger) {
    this.#serverThreshold = serverThreshold;
    this.#log = log;
  }

  /** One at a time. A HAProxy that does not answer gives `haproxy_up 0`. */
  async scrape(proxy: ProxyView | undefined, defaultCertificate: Certificate): Promise<Buffer[]> {
    const text = new Exposition();
    const reading = await proxy?.read(this.#serverThreshold).catch((error: unknown) => {
      this.#log.warn(`cannot read HAProxy's statistics: ${messageOf(error)}`);
    });
    await inTurns(this.#addTotals(text, reading ?? undefined));
    if (reading) await inTurns(this.#addRows(text, reading));
    await inTurns(addExpiries(text, [...(proxy?.routes.values() ?? [])], defaultCertificate));
    const processes = { process: process.pid, ...(reading && { haproxy_process: Number(reading.info.Pid) }) };
    for (const [prefix, pid] of Object.entries(processes)) {
      for (const [name, help, value] of await processMetrics(pid)) {
        await inTurns(text.add(`${prefix}_${name}`, help, [['', value]]));
      }
    }
    return text.chunks;
  }

  *#addTotals(text: Exposition, reading: Reading | undefined): Steps<void> {
    const add = (name: string, help: string, value: number, counter = false): Steps<void> =>
      text.add(`haproxy_${name}`, help, [['', value]], counter);
    this.#unreadableRows += reading?.unreadableRows ?? 0;
    yield* add('up', '1 if HAProxy answered this scrape.', reading ? 1 : 0);
    yield* add('max_connections', 'The most connections that HAProxy takes.', Number(reading?.info.Maxconn));
    yield* add('exporter_total_scrapes', 'Times that HAProxy was asked.', ++this.#scrapes, true);
    yield* add('exporter_csv_parse_failures', 'Rows that could not be read.', this.#unreadableRows, true);
    yield* add('exporter_scrape_interval', 'Seconds for which an answer is reused.', 0);
    yield* text.add('haproxy_exporter_server_threshold', 'The servers, and how many may have series of their own.', [
      ['type="current"', reading?.serverCount],
      ['type="limit"', this.#serverThreshold],
    ]);
  }

  *#addRows(text: Exposition, reading: Reading): Steps<void> {
    const rows = yield* rowsOf(reading);
    for (const scope of ['frontend', 'backend', 'server'] as const) {
      const [before, histories] = [this.#histories.get(scope), new Map<string, History>()];
      const merged: [string, Figures][] = [];
      yield* paced(rows[scope], ([labels, members]) => {
        const [only] = members.values();
        if (only && members.size === 1 && !before?.has(labels)) return void merged.push([labels, only]);
        const { figures, history } = mergeFigures(FAMILIES[scope], members, before?.get(labels));
        histories.set(labels, history);
        merged.push([labels, figures]);
      });
      this.#histories.set(scope, histories);
      for (const family of FAMILIES[scope]) {
        yield* text.add(`haproxy_${scope}_${family.name}`, family.help, samplesOf(family, merged));
      }
    }
  }
}
