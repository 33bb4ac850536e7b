# For every part.
global:
  image:
    repository: ~ # By default, the image that was released with the chart.
    tag: ~
    pullPolicy: ~
  imagePullSecrets: []
  monitoring:
    serviceMonitors: false
    alerts: false
    dashboard: false
    labels: {}

# Each part takes the values of its own chart.
static-routing-manager:
  enabled: true
ingress:
  enabled: true
  domain: '' # With a domain, the chart makes the IngressController `default`, which serves *.DOMAIN.
ipruler-agent:
  enabled: false
