/** The metrics that OpenShift's router makes of HAProxy's columns, under its names. */

export type Scope = 'frontend' | 'backend' | 'server';

/** How the figures of routes that share their labels become one. A `mean` is weighted by their sessions. */
export type Merge = 'sum' | 'max' | 'min' | 'mean';

export interface Family {
  /** What follows `haproxy_` and the scope. A name that ends in `_total` is a counter's. */
  readonly name: string;
  readonly help: string;
  /** Each column of `show stat`, with the labels that it adds. */
  readonly columns: readonly (readonly [column: string, labels: string])[];
  readonly merge: Merge;
}

function family(name: string, column: string, help: string, merge: Merge = 'sum'): Family {
  return { name, help, columns: [[column, '']], merge };
}

function latency(phase: string, column: string, what: string): Family {
  return family(`http_average_${phase}_latency_milliseconds`, column, `${what}, over the last 1024 requests.`, 'mean');
}

const EVERYWHERE: readonly Family[] = [
  family('current_sessions', 'scur', 'Sessions that are open.'),
  family('max_sessions', 'smax', 'The most sessions that were open at once.', 'max'),
  family('current_session_rate', 'rate', 'Sessions begun in the last second.'),
  family('max_session_rate', 'rate_max', 'The most sessions that were begun in one second.', 'max'),
  family('bytes_in_total', 'bin', 'Bytes from clients.'),
  family('bytes_out_total', 'bout', 'Bytes to clients.'),
  {
    name: 'http_responses_total',
    help: 'HTTP responses, by class of status.',
    columns: ['1xx', '2xx', '3xx', '4xx', '5xx', 'other'].map((code) => [`hrsp_${code}`, `,code="${code}"`]),
    merge: 'sum',
  },
];

const TOWARDS_PODS: readonly Family[] = [
  ...EVERYWHERE,
  family('up', 'up', '1 if it can take traffic.', 'min'),
  family('current_queue', 'qcur', 'Requests that wait for a connection.'),
  family('connections_total', 'stot', 'Sessions begun.'),
  family('connections_reused_total', 'reuse', 'Requests sent on a connection that was already open.'),
  family('connection_errors_total', 'econ', 'Failures to connect.'),
  family('response_errors_total', 'eresp', 'Responses that were invalid or broke off.'),
  latency('queue', 'qtime', 'The time spent in the queue'),
  latency('connect', 'ctime', 'The time to connect'),
  latency('response', 'rtime', 'The time until the response began'),
];

export const FAMILIES: Readonly<Record<Scope, readonly Family[]>> = {
  frontend: [...EVERYWHERE, family('connections_total', 'conn_tot', 'Connections accepted.')],
  backend: TOWARDS_PODS,
  server: [
    ...TOWARDS_PODS,
    family('check_failures_total', 'chkfail', 'Health checks that failed.'),
    family('downtime_seconds_total', 'downtime', 'The time spent down.', 'max'),
  ],
};

export function isCounter(name: string): boolean {
  return name.endsWith('_total');
}
