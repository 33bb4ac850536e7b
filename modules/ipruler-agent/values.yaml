# These three and `image` are ipruler-agent's values.
agent-config:
  mode: api # Or ConfigBased.
  api-port: 9301
  config-reload-duration-seconds: 15
  enable-persistence: false
resources: {} # By default it requests 10m and 80Mi.
ipruler-config: ~ # For ConfigBased: rules, routes, vlans and settings.

# Who may use the API. With none of these, the chart makes a token.
api:
  token: ''
  existingSecret: '' # One with the key `token`.
  allowFrom: [] # Prefixes, for clients that cannot send a token.

# A change that cuts the node off from the API server, or from one of these HOST:PORT pairs, is undone.
probeApiServer: true
probes: []
allowMainTableSync: false

stateDir: /var/lib/fairlead # On the host.
metricsPort: 9302 # On the host's loopback; with monitoring.serviceMonitors, on the node's address.
priorityClassName: system-node-critical
nodeSelector: {}
tolerations: [] # As with ipruler, a tainted node gets no agent. [{ operator: Exists }] puts one on each.

# Each of these three falls back to its namesake under `global`.
image:
  repository: ~ # By default, the image that was released with the chart.
  tag: ~
  pullPolicy: ~ # IfNotPresent
imagePullSecrets: [] # [{ name: registry }]
monitoring:
  serviceMonitors: false # These two need the Prometheus operator.
  alerts: false
  dashboard: false # A ConfigMap for the sidecar of Grafana.
  labels: {} # What your Prometheus selects them by.

logLevel: Info
