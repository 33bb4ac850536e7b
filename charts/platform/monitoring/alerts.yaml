# Made by npm run charts.
groups:
  - name: fairlead-platform
    rules:
      - alert: FairleadPlatformDown
        expr: absent(deckhouse_tasks_queue_length{job="fairlead-platform"})
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No controller leads the platform, so modules do not follow their configs.
      - alert: FairleadModuleFailing
        expr: sum by (module) (increase(deckhouse_module_run_errors_total{job="fairlead-platform"}[10m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The module {{ $labels.module }} keeps failing. Its Module has the error.
      - alert: FairleadHookFailing
        expr: sum by (module, hook) (increase(deckhouse_module_hook_errors_total{job="fairlead-platform"}[10m])) > 0
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.hook }} of {{ $labels.module }} keeps failing. See fairlead queue list.'
      - alert: FairleadWebhookNotServed
        expr: fairlead_webhook_ready == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The {{ $labels.kind }} {{ $labels.name }} is not served as written. Its status has the reason.
