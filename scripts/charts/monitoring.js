// Each part's alerts and dashboard. A job is named after the Service that it scrapes.

const alert = (name, severity, lasting, expr, summary) => ({
  alert: name,
  expr,
  for: lasting,
  labels: { severity },
  annotations: { summary },
});

const hasNoLeader = (part, job) =>
  alert(
    `Fairlead${part}ControllerDown`,
    'warning',
    '10m',
    `absent(fairlead_controller_leading{job="${job}"} == 1)`,
    `No ${job} leads, so changes wait. What is in force stays.`,
  );

function agents(part, job) {
  const of = `{job="${job}"}`;
  const on = 'On {{ $labels.node }},';
  return {
    alerts: [
      alert(`Fairlead${part}AgentDown`, 'warning', '10m', `up${of} == 0`, `${on} nothing repairs the routing.`),
      alert(
        `Fairlead${part}NotInForce`,
        'warning',
        '5m',
        `fairlead_entries_not_in_force${of} > 0`,
        `${on} {{ $value }} entries are in conflict or refused. The agent's log has the reasons.`,
      ),
      alert(
        `Fairlead${part}RolledBack`,
        'warning',
        '1m',
        `fairlead_rolled_back${of} == 1`,
        `${on} a change was undone. It waits for an edit or a retry.`,
      ),
      alert(
        `Fairlead${part}Drifting`,
        'info',
        '15m',
        `sum by (node) (increase(fairlead_drift_repairs_total${of}[5m])) > 5`,
        `${on} something keeps changing Fairlead's entries.`,
      ),
    ],
    panels: [
      ['Entries not in force', 'short', `sum by (node) (fairlead_entries_not_in_force${of})`, '{{node}}'],
      ['Nodes that rolled back', 'short', `fairlead_rolled_back${of} == 1`, '{{node}}'],
      ['Managed entries', 'short', `sum by (kind) (fairlead_managed_entries${of})`, '{{kind}}'],
      ['Repairs of drift', 'ops', `sum by (node) (rate(fairlead_drift_repairs_total${of}[5m]))`, '{{node}}'],
      ['Failures', 'ops', `sum by (reason) (rate(fairlead_apply_failures_total${of}[5m]))`, '{{reason}}'],
      ['Time to apply, p99', 's', p99(`fairlead_apply_duration_seconds_bucket${of}`, 'trigger'), '{{trigger}}'],
    ],
  };
}

function p99(buckets, by) {
  return `histogram_quantile(0.99, sum by (le, ${by}) (rate(${buckets}[5m])))`;
}

function routers() {
  const job = 'job=~"router-internal-.+"';
  const of = `{${job}}`;
  const responses = (labels) => `rate(haproxy_backend_http_responses_total{${job},route!=""${labels}}[5m])`;
  const pod = 'The router {{ $labels.pod }}';
  const expiring = (metric) => `min without (pod, instance) (${metric}${of}) - time()`;
  return {
    alerts: [
      hasNoLeader('Ingress', 'ingress-operator'),
      alert('FairleadRouterDown', 'critical', '5m', `up${of} == 0 or haproxy_up${of} == 0`, `${pod} does not answer.`),
      alert(
        'FairleadRouterReloadFailing',
        'warning',
        '5m',
        `template_router_reload_failure${of} == 1`,
        `${pod} cannot reload, and serves its last good configuration.`,
      ),
      alert(
        'FairleadHAProxyRestarting',
        'warning',
        '1m',
        `increase(fairlead_router_reloads_total{${job},reason=~"crash|failed-command"}[15m]) > 2`,
        `${pod} keeps replacing its HAProxy.`,
      ),
      alert(
        'FairleadCertificateExpiring',
        'warning',
        '1h',
        `${expiring('fairlead_router_certificate_expiry_timestamp_seconds')} < 14 * 86400`,
        'The certificate of {{ $labels.host }} expires within two weeks.',
      ),
      alert(
        'FairleadDefaultCertificateExpiring',
        'warning',
        '1h',
        `${expiring('fairlead_router_default_certificate_expiry_timestamp_seconds')} < 14 * 86400`,
        'The default certificate of {{ $labels.job }} expires within two weeks.',
      ),
    ],
    panels: [
      ['Responses', 'reqps', `sum by (code) (${responses('')})`, '{{code}}'],
      ['Busiest routes', 'reqps', `topk(10, sum by (route) (${responses('')}))`, '{{route}}'],
      ['Routes with 5xx', 'reqps', `topk(10, sum by (route) (${responses(',code="5xx"')}) > 0)`, '{{route}}'],
      [
        'Routes with no healthy pod',
        'short',
        `max by (route) (haproxy_backend_up{${job},route!=""}) == 0`,
        '{{route}}',
      ],
      ['Sessions', 'short', `sum by (job) (haproxy_frontend_current_sessions${of})`, '{{job}}'],
      ['Change to live, p99', 's', p99(`fairlead_router_event_to_live_seconds_bucket${of}`, 'job'), '{{job}}'],
      [
        'Reloads in an hour',
        'short',
        `sum by (reason) (increase(fairlead_router_reloads_total${of}[1h]))`,
        '{{reason}}',
      ],
      ["HAProxy's memory", 'bytes', `haproxy_process_resident_memory_bytes${of}`, '{{pod}}'],
    ],
  };
}

function platform() {
  const of = '{job="fairlead-platform"}';
  const growth = (name, by) => `sum by (${by}) (increase(deckhouse_${name}${of}[10m]))`;
  const webhooks = 'fairlead_webhook_reviews_total{job="fairlead-webhook-handler"}';
  return {
    alerts: [
      alert(
        'FairleadPlatformDown',
        'warning',
        '10m',
        `absent(deckhouse_tasks_queue_length${of})`,
        'No controller leads the platform, so modules do not follow their configs.',
      ),
      alert(
        'FairleadModuleFailing',
        'warning',
        '15m',
        `${growth('module_run_errors_total', 'module')} > 0`,
        'The module {{ $labels.module }} keeps failing. Its Module has the error.',
      ),
      alert(
        'FairleadHookFailing',
        'warning',
        '15m',
        `${growth('module_hook_errors_total', 'module, hook')} > 0`,
        '{{ $labels.hook }} of {{ $labels.module }} keeps failing. See fairlead queue list.',
      ),
      alert(
        'FairleadWebhookNotServed',
        'warning',
        '5m',
        'fairlead_webhook_ready == 0',
        'The {{ $labels.kind }} {{ $labels.name }} is not served as written. Its status has the reason.',
      ),
    ],
    panels: [
      ['Tasks', 'short', `sum by (module) (deckhouse_tasks_queue_length${of}) > 0`, '{{module}}'],
      ['Failed runs', 'short', `${growth('module_run_errors_total', 'module')} > 0`, '{{module}}'],
      ['Time in Helm', 's', `topk(10, ${growth('module_helm_seconds_sum', 'module')})`, '{{module}}'],
      ['Reviews', 'reqps', `sum by (result) (rate(${webhooks}[5m]))`, '{{result}}'],
    ],
  };
}

const routing = agents('Routing', 'fairlead-routing-agent');

export const MONITORING = {
  'static-routing-manager': {
    ...routing,
    alerts: [hasNoLeader('Routing', 'fairlead-routing-controller'), ...routing.alerts],
  },
  'ipruler-agent': agents('Ipruler', 'fairlead-ipruler-agent'),
  ingress: routers(),
  platform: platform(),
};

export function dashboardOf(chart) {
  const datasource = { type: 'prometheus', uid: '${datasource}' };
  return {
    uid: `fairlead-${chart}`,
    title: `Fairlead / ${chart}`,
    tags: ['fairlead'],
    schemaVersion: 39,
    time: { from: 'now-3h', to: 'now' },
    templating: { list: [{ name: 'datasource', type: 'datasource', query: 'prometheus' }] },
    panels: MONITORING[chart].panels.map(([title, unit, expr, legendFormat], index) => ({
      id: index + 1,
      type: 'timeseries',
      title,
      datasource,
      gridPos: { x: (index % 2) * 12, y: Math.floor(index / 2) * 8, w: 12, h: 8 },
      fieldConfig: { defaults: { unit }, overrides: [] },
      targets: [{ refId: 'A', expr, legendFormat }],
    })),
  };
}
