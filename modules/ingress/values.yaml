# With a domain, the chart makes the IngressController `default`, which serves *.DOMAIN.
domain: ''
default:
  annotations: {} # { fairlead.io/uplink: dmz }
  spec: {} # Any other field of an IngressController: { replicas: 3 }

router:
  # Lets routers read every Secret, for Ingresses with TLS. Without it, each namespace grants the ones that it uses.
  readSecrets: true
  resources: {} # By default, the operator's.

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
