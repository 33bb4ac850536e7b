{{- $values := include "fairlead.values" . | fromYaml }}
{{- $given := dig "internal" "registry" dict (.Values.global | default dict) }}
{{- $stores := ne ($given.mode | default "Direct") "Direct" }}
{{- $node := $values.node }}
{{- if and $stores (not $values.persistentVolumeClaim) (not $node) }}
{{- $node = lookup "v1" "Service" "d8-system" "registry" | dig "metadata" "annotations" "fairlead.io/node" "" }}
{{- $node = $node | default (lookup "v1" "Node" "" "" | dig "items" list | first | default dict | dig "metadata" "name" "") }}
{{- end }}
{{- $container := include "fairlead.container" (list . $values) | fromYaml }}
apiVersion: v1
kind: Service
metadata:
  {{- include "fairlead.metadata" (list . "registry" "d8-system") | nindent 2 }}
  annotations: { fairlead.io/node: {{ $node | default (lookup "v1" "Service" "d8-system" "registry" | dig "metadata" "annotations" "fairlead.io/node" "") | quote }} }
spec:
  selector: { app: registry }
  ports: [{ name: registry, port: 5001, targetPort: registry }]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fairlead.metadata" (list . "registry" "d8-system") | nindent 2 }}
spec:
  revisionHistoryLimit: 3
  selector:
    matchLabels: { app: registry }
  # The new pod's image may well come from the old pod.
  strategy:
    rollingUpdate: { maxSurge: 1, maxUnavailable: 0 }
  template:
    metadata:
      labels:
        app: registry
        {{- include "fairlead.labels" . | nindent 8 }}
      annotations: { fairlead.io/checksum: {{ $given.checksum | default "" | quote }} }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: system-cluster-critical
      imagePullSecrets: {{ $values.imagePullSecrets | default list | toJson }}
      tolerations: [{ key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule }]
      {{- if and $stores $node }}
      nodeName: {{ quote $node }}
      {{- end }}
      {{- if $stores }}
      initContainers:
        - name: prepare
          {{- include "fairlead.chownContainer" (list . $values) | nindent 10 }}
          command: [chown, '65532:65532', /var/lib/fairlead]
          resources: {{ toJson $values.resources }}
          volumeMounts: [{ name: data, mountPath: /var/lib/fairlead }]
      {{- end }}
      containers:
        - name: gateway
          {{- toYaml $container | nindent 10 }}
          args: [registry-gateway, /etc/registry]
          env:
            {{- include "fairlead.env" (dict "LOG_LEVEL" $values.logLevel) | trim | nindent 12 }}
          ports: [{ name: registry, containerPort: 5001 }]
          {{- include "fairlead.probes" (dict "path" "/healthz" "port" "registry") | nindent 10 }}
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - { name: config, mountPath: /etc/registry, readOnly: true }
            {{- if $stores }}
            - { name: data, mountPath: /var/lib/fairlead }
        - name: distribution
          {{- toYaml $container | nindent 10 }}
          command: [docker-registry, serve, /etc/distribution/config.yaml]
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - { name: distribution, mountPath: /etc/distribution, readOnly: true }
            - { name: data, mountPath: /var/lib/fairlead }
            {{- end }}
      volumes:
        - { name: config, secret: { secretName: registry-config } }
        {{- if $stores }}
        - { name: distribution, configMap: { name: registry-distribution } }
        {{- if $values.persistentVolumeClaim }}
        - { name: data, persistentVolumeClaim: { claimName: {{ quote $values.persistentVolumeClaim }} } }
        {{- else }}
        - { name: data, hostPath: { path: {{ quote $values.dataDir }}, type: DirectoryOrCreate } }
        {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fairlead.metadata" (list . "registry-distribution" "d8-system") | nindent 2 }}
data:
  config.yaml: |
    version: 0.1
    log: { level: error, accesslog: { disabled: true } }
    storage: { filesystem: { rootdirectory: /var/lib/fairlead }, delete: { enabled: true } }
    http: { addr: '127.0.0.1:5000', relativeurls: true }
        {{- end }}
