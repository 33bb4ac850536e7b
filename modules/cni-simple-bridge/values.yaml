mtu: 1500
configDir: /etc/cni/net.d # On the host.
binDir: /opt/cni/bin # On the host. The standard plugins are copied there, unless it has them.
priorityClassName: system-node-critical
nodeSelector: {}
tolerations: [{ operator: Exists }]
resources:
  requests: { cpu: 10m, memory: 80Mi }

# Each of these two falls back to its namesake under `global`.
image:
  repository: ~ # By default, the image that was released with the chart.
  tag: ~
  pullPolicy: ~ # IfNotPresent
imagePullSecrets: [] # [{ name: registry }]

logLevel: Info
