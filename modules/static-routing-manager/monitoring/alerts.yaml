# Made by npm run charts.
groups:
  - name: fairlead-static-routing-manager
    rules:
      - alert: FairleadRoutingControllerDown
        expr: absent(fairlead_controller_leading{job="fairlead-routing-controller"} == 1)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: No fairlead-routing-controller leads, so changes wait. What is in force stays.
      - alert: FairleadRoutingAgentDown
        expr: up{job="fairlead-routing-agent"} == 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.node }}, nothing repairs the routing.
      - alert: FairleadRoutingNotInForce
        expr: fairlead_entries_not_in_force{job="fairlead-routing-agent"} > 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.node }}, {{ $value }} entries are in conflict or refused. The agent's log has the reasons.
      - alert: FairleadRoutingRolledBack
        expr: fairlead_rolled_back{job="fairlead-routing-agent"} == 1
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.node }}, a change was undone. It waits for an edit or a retry.
      - alert: FairleadRoutingDrifting
        expr: sum by (node) (increase(fairlead_drift_repairs_total{job="fairlead-routing-agent"}[5m])) > 5
        for: 15m
        labels:
          severity: info
        annotations:
          summary: On {{ $labels.node }}, something keeps changing Fairlead's entries.
