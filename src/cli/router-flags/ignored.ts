/** What OpenShift's router takes, and has no meaning here. Each is accepted, with a warning. */
import type { Setting } from './given.ts';

export interface Ignored extends Setting {
  readonly reason: string;
}

/** An entry is a flag, a variable, or both with ` = ` between them. */
const BY_REASON: Readonly<Record<string, readonly string[]>> = {
  'Fairlead writes the configuration and runs HAProxy itself': [
    'MAX_RELOAD_WAIT_TIME',
    'ROUTER_HAPROXY_CONTSTATS',
    'DROP_SYN_DURING_RESTART',
  ],
  'the ports always open once the routes are known': [
    '--bind-ports-after-sync [bool] = ROUTER_BIND_PORTS_AFTER_SYNC',
    'ROUTER_BIND_PORTS_BEFORE_SYNC',
  ],
  'the order of servers is not a setting': ['ROUTER_BACKEND_PROCESS_ENDPOINTS'],
  'TLS is handed on inside HAProxy, through no port': ['ROUTER_SERVICE_SNI_PORT', 'ROUTER_SERVICE_NO_SNI_PORT'],
  '--drain-timeout limits a stop': ['ROUTER_MAX_SHUTDOWN_TIMEOUT'],
  'no route is marked UnservableInFutureVersions': [
    '--upgrade-validation [bool] = UPGRADE_VALIDATION',
    '--debug-upgrade-validation-force-add-condition [bool] = DEBUG_UPGRADE_VALIDATION_FORCE_ADD_CONDITION',
    '--debug-upgrade-validation-force-remove-condition [bool] = DEBUG_UPGRADE_VALIDATION_FORCE_REMOVE_CONDITION',
  ],
  'Ingresses are always served': ['--enable-ingress [bool] = ROUTER_ENABLE_INGRESS'],
  'each scrape and probe asks the HAProxy that this router runs': [
    'ROUTER_METRICS_HAPROXY_SCRAPE_URI',
    'ROUTER_METRICS_HAPROXY_PID_FILE',
    'ROUTER_METRICS_HAPROXY_TIMEOUT',
    'ROUTER_METRICS_HAPROXY_BASE_SCRAPE_INTERVAL',
    'ROUTER_METRICS_READY_HTTP_URL',
  ],
  'the set of metrics is fixed': ['ROUTER_METRICS_HAPROXY_EXPORTED'],
  '/metrics takes a password or a token': ['ROUTER_METRICS_AUTHENTICATOR_CA_FILE'],
  '--log-level sets what is logged, to standard error': [
    '-v, --v <level>',
    '--loglevel <level>',
    '--vmodule <levels>',
    '--logtostderr [bool]',
    '--alsologtostderr [bool]',
    '--stderrthreshold <level>',
  ],
};

export const IGNORED: readonly Ignored[] = Object.entries(BY_REASON).flatMap(([reason, entries]) =>
  entries.map((entry) => {
    const names = entry.split(' = ');
    const flag = names.find((name) => name.startsWith('-'));
    const variable = names.find((name) => name !== flag);
    return { ...(flag && { flag }), ...(variable && { variable }), reason, parse: String };
  }),
);
