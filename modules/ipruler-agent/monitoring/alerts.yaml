# Made by npm run charts.
groups:
  - name: fairlead-ipruler-agent
    rules:
      - alert: FairleadIprulerAgentDown
        expr: up{job="fairlead-ipruler-agent"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.node }}, nothing repairs the routing.
      - alert: FairleadIprulerNotInForce
        expr: fairlead_entries_not_in_force{job="fairlead-ipruler-agent"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.node }}, {{ $value }} entries are in conflict or refused. The agent's log has the reasons.
      - alert: FairleadIprulerRolledBack
        expr: fairlead_rolled_back{job="fairlead-ipruler-agent"} == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.node }}, a change was undone. It waits for an edit or a retry.
      - alert: FairleadIprulerDrifting
        expr: sum by (node) (increase(fairlead_drift_repairs_total{job="fairlead-ipruler-agent"}[5m])) > 5
        for: 15m
        labels:
          severity: info
        annotations:
          summary: On {{ $labels.node }}, something keeps changing Fairlead's entries.
