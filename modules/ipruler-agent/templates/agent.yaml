{{- if include "fairlead.runsHere" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- /* A copy of ipruler's values.yaml names ipruler's image, which is not what its owner wants from this chart. */}}
{{- if hasSuffix "plutocholia/ipruler-agent" (toString $values.image.repository) }}
{{- $shared := dig "image" dict (.Values.global | default dict) }}
{{- $_ := set $values.image "repository" $shared.repository }}
{{- $_ := set $values.image "tag" $shared.tag }}
{{- end }}
{{- $config := get $values "agent-config" | default dict }}
{{- $name := include "ipruler-agent.name" . }}
{{- $selector := include "ipruler-agent.selector" . | fromYaml }}
{{- $hasApi := include "ipruler-agent.hasApi" . }}
{{- $secret := include "ipruler-agent.secret" . }}
{{- $apiPort := get $config "api-port" | default 9301 | int }}
{{- $persists := regexMatch "^(?i:1|t|true|y|yes|on)$" (get $config "enable-persistence" | toString) }}
{{- $scraped := $values.monitoring.serviceMonitors }}
{{- $probes := $values.probes | default list }}
{{- if $values.probeApiServer }}
{{- $probes = append $probes "[$(KUBERNETES_SERVICE_HOST)]:$(KUBERNETES_SERVICE_PORT)" }}
{{- end }}
{{- $env := dict
  "MODE" (ternary "api" "ConfigBased" (not (empty $hasApi)))
  "CONFIG_RELOAD_DURATION_SECONDS" (get $config "config-reload-duration-seconds" | default 15 | int)
  "ENABLE_PERSISTENCE" $persists
  "ALLOW_MAIN_TABLE_SYNC" $values.allowMainTableSync
  "PROBES" (join "," $probes)
  "METRICS_ADDRESS_PORT" (printf "[%s]:%d" (ternary "$(API_BIND_ADDRESS)" "127.0.0.1" (not (empty $scraped))) (int $values.metricsPort))
  "LOG_LEVEL" $values.logLevel }}
{{- if $hasApi }}
{{- $_ := set $env "API_PORT" $apiPort }}
{{- $_ := set $env "API_ALLOW_FROM" (join "," ($values.api).allowFrom) }}
{{- if $secret }}{{ $_ := set $env "API_TOKEN_FILE" "/app/token/token" }}{{ end }}
{{- else }}
{{- $_ := set $env "CONFIG_PATH" "/app/config/config.yaml" }}
{{- end }}
{{- $health := dict "path" "/health" "port" (int $values.metricsPort) }}
{{- if $hasApi }}{{ $_ := set $health "port" $apiPort }}{{ else if not $scraped }}{{ $_ := set $health "host" "127.0.0.1" }}{{ end }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "fairlead.metadata" (list . $name .Release.Namespace) | nindent 2 }}
spec:
  revisionHistoryLimit: 3
  selector:
    matchLabels: {{ toJson $selector }}
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  template:
    metadata:
      labels: {{ merge (include "fairlead.labels" . | fromYaml) $selector | toJson }}
    spec:
      hostNetwork: true
      automountServiceAccountToken: false
      priorityClassName: {{ $values.priorityClassName | quote }}
      enableServiceLinks: false
      {{- with $values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      {{- include "fairlead.placement" $values | nindent 6 }}
      containers:
        - name: ipruler
          {{- include "fairlead.agentContainer" (list . $values) | nindent 10 }}
          env:
            - { name: API_BIND_ADDRESS, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            {{- include "fairlead.env" $env | trim | nindent 12 }}
          {{- if $scraped }}
          ports: [{ name: metrics, containerPort: {{ int $values.metricsPort }} }]
          {{- end }}
          {{- include "fairlead.probes" $health | nindent 10 }}
          resources: {{ $values.resources | default (dict "requests" (dict "cpu" "10m" "memory" "80Mi")) | toJson }}
          volumeMounts:
            - { name: state, mountPath: /var/lib/fairlead }
            {{- if not $hasApi }}
            - { name: config, mountPath: /app/config, readOnly: true }
            {{- end }}
            {{- if $secret }}
            - { name: token, mountPath: /app/token, readOnly: true }
            {{- end }}
            {{- if $persists }}
            - { name: boot, mountPath: /etc/networkd-dispatcher/routable.d }
            {{- end }}
      volumes:
        - { name: state, hostPath: { path: {{ quote $values.stateDir }}, type: DirectoryOrCreate } }
        {{- if not $hasApi }}
        - { name: config, configMap: { name: {{ quote $name }} } }
        {{- end }}
        {{- with $secret }}
        - { name: token, secret: { secretName: {{ quote . }}, defaultMode: 256 } }
        {{- end }}
        {{- if $persists }}
        - { name: boot, hostPath: { path: /etc/networkd-dispatcher/routable.d, type: DirectoryOrCreate } }
        {{- end }}
{{- include "fairlead.scrape" (list . $values (dict "name" "fairlead-ipruler-agent" "namespace" .Release.Namespace "selector" $selector)) }}
{{- include "fairlead.monitoring" (list . $values .Release.Namespace) }}
{{- end }}
