# Two replicas of each. The setting of this name in the ModuleConfig `deckhouse` or `global` comes first.
highAvailability: false

# The shared values.yaml, which lies below every module's settings: { global: { discovery: { clusterDomain: … } } }
moduleValues: {}

controller:
  hookTimeout: 10m
  scanInterval: 3m # Of channels and ModuleSources.
  updateTimeout: 10m # A release that is not ready by then is rolled back.
  hostNetwork: false # For a cluster that has no network plugin until a module brings one.
  downloadedDir: /var/lib/deckhouse/downloaded # On the host.
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations:
    - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
  resources:
    requests: { cpu: 50m, memory: 256Mi }

webhookHandler:
  # What a webhook's `context` may list and watch, besides what the ClusterRole `view` and the rules in the docs allow.
  rules: [] # [{ apiGroups: [example.com], resources: [widgets], verbs: [list, watch] }]
  priorityClassName: system-cluster-critical
  nodeSelector: {}
  tolerations:
    - { key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }
  resources:
    requests: { cpu: 10m, memory: 128Mi }

# Each of these three falls back to its namesake under `global`, and is handed on to Fairlead's own modules.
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

logLevel: Info # Until the ModuleConfig `deckhouse` sets one.
