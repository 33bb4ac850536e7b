/** What OpenShift's router takes, and has no meaning here. Each is accepted, with a warning. */
import type { Setting } from './given.ts';

export interface Ignored extends Setting {
  readonly reason: string;
}

/** An entry is a flag, a variable, or both with ` = ` between them. */
const BY_REASON: Readonly<Record<string, readonly string[]>> = {
  'Fairlead writes the configuration and runs HAProxy itself': [
    '--template <file> = TEMPLATE_FILE',
    '--reload <file> = RELOAD_SCRIPT',
    'MAX_RELOAD_WAIT_TIME',
    'ROUTER_HAPROXY_ADMIN_UNIX_SOCKET',
    'ROUTER_HAPROXY_CONTSTATS',
    'DROP_SYN_DURING_RESTART',
  ],
  'every change goes to the running HAProxy at once': [
    '--interval <time> = RELOAD_INTERVAL',
    '--haproxy-config-manager [bool] = ROUTER_HAPROXY_CONFIG_MANAGER',
    '--commit-interval <time> = COMMIT_INTERVAL',
    '--blueprint-route-namespace <name> = ROUTER_BLUEPRINT_ROUTE_NAMESPACE',
    '--blueprint-route-labels <selector> = ROUTER_BLUEPRINT_ROUTE_LABELS',
    '--blueprint-route-pool-size <n> = ROUTER_BLUEPRINT_ROUTE_POOL_SIZE',
    '--max-dynamic-servers <n> = ROUTER_MAX_DYNAMIC_SERVERS',
  ],
  'the ports always open once the routes are known': [
    '--bind-ports-after-sync [bool] = ROUTER_BIND_PORTS_AFTER_SYNC',
    'ROUTER_BIND_PORTS_BEFORE_SYNC',
  ],
  'the order of servers is not a setting': ['ROUTER_BACKEND_PROCESS_ENDPOINTS'],
  'HAProxy carries no UDP': ['--include-udp-endpoints [bool]'],
  'TLS is handed on inside HAProxy, through no port': ['ROUTER_SERVICE_SNI_PORT', 'ROUTER_SERVICE_NO_SNI_PORT'],
  "the router's own Service is not looked up": ['ROUTER_SERVICE_NAMESPACE'],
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
