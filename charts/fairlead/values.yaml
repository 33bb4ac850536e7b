# For every part.
global:
  # Installs the platform in place of the three parts. ModuleConfigs then turn them on, and configure them.
  platform: false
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
platform: {}
