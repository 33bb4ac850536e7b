# Made by npm run charts.
groups:
  - name: fairlead-ingress
    rules:
      - alert: FairleadIngressControllerDown
        expr: absent(fairlead_controller_leading{job="ingress-operator"} == 1)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No ingress-operator leads, so changes wait. What is in force stays.
      - alert: FairleadRouterDown
        expr: up{job=~"router-internal-.+"} == 0 or haproxy_up{job=~"router-internal-.+"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The router {{ $labels.pod }} does not answer.
      - alert: FairleadRouterReloadFailing
        expr: template_router_reload_failure{job=~"router-internal-.+"} == 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The router {{ $labels.pod }} cannot reload, and serves its last good configuration.
      - alert: FairleadHAProxyRestarting
        expr: increase(fairlead_router_reloads_total{job=~"router-internal-.+",reason=~"crash|failed-command"}[15m]) > 2
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: The router {{ $labels.pod }} keeps replacing its HAProxy.
      - alert: FairleadCertificateExpiring
        expr: >-
          min without (pod, instance) (fairlead_router_certificate_expiry_timestamp_seconds{job=~"router-internal-.+"})
          - time() < 14 * 86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The certificate of {{ $labels.host }} expires within two weeks.
      - alert: FairleadDefaultCertificateExpiring
        expr: >-
          min without (pod, instance)
          (fairlead_router_default_certificate_expiry_timestamp_seconds{job=~"router-internal-.+"}) - time() < 14 *
          86400
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: The default certificate of {{ $labels.job }} expires within two weeks.
