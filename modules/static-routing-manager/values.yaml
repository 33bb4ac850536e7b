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
namespace: d8-static-routing-manager

# The IDs for tables that give none.
routingTableIDMin: 10000
routingTableIDMax: 11000
# How long a wave waits for a node's answer.
waveTimeout: 30s

crds:
  upgrade: true # Bring the CRDs up to date before the controller starts.

controller:
  replicas: 1 # More stand by.
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations:
    - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
  resources:
    requests: { cpu: 10m, memory: 96Mi }

agent:
  probes: [] # HOST:PORT pairs that a change must not cut off, besides the API server.
  stateDir: /var/lib/fairlead # On the host.
  healthPort: 9239 # On the host's loopback.
  trace: true # Answer `fairlead trace`.
  metricsPort: 9240 # On the node's address, and only for that or for monitoring.serviceMonitors.
  priorityClassName: system-node-critical
  nodeSelector: {}
  tolerations: [{ operator: Exists }]
  resources:
    requests: { cpu: 10m, memory: 80Mi }
