{{- if include "fairlead.runsHere" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $agent := $values.agent }}
{{- $name := "fairlead-routing-agent" }}
{{- $roles := tpl (.Files.Get "rbac/agent.yaml") (dict "namespace" $values.namespace) | fromYamlArray }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "fairlead.metadata" (list . $name $values.namespace) | nindent 2 }}
spec:
  revisionHistoryLimit: 3
  selector:
    matchLabels: { app: {{ $name }} }
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  template:
    metadata:
      labels:
        app: {{ $name }}
        {{- if $agent.trace }}
        fairlead.io/inspect: agent
        {{- end }}
        {{- include "fairlead.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      hostNetwork: true
      priorityClassName: {{ $agent.priorityClassName | quote }}
      enableServiceLinks: false
      {{- include "fairlead.placement" $agent | nindent 6 }}
      containers:
        - name: agent
          {{- include "fairlead.agentContainer" (list . $values) | nindent 10 }}
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            {{- include "fairlead.env" (dict "MODE" "kubernetes" "LOG_LEVEL" $values.logLevel "PROBES" (join "," $agent.probes) "PROBE_ADDRESS_PORT" (printf "127.0.0.1:%d" (int $agent.healthPort))) | trim | nindent 12 }}
            {{- if $agent.trace }}
            - { name: POD_UID, valueFrom: { fieldRef: { fieldPath: metadata.uid } } }
            {{- end }}
            {{- if or $agent.trace $values.monitoring.serviceMonitors }}
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            - { name: METRICS_ADDRESS_PORT, value: '[$(POD_IP)]:{{ int $agent.metricsPort }}' }
          ports: [{ name: metrics, containerPort: {{ int $agent.metricsPort }} }]
            {{- end }}
          {{- include "fairlead.probes" (dict "host" "127.0.0.1" "path" "/healthz" "port" (int $agent.healthPort)) | nindent 10 }}
          resources: {{ toJson $agent.resources }}
          volumeMounts: [{ name: state, mountPath: /var/lib/fairlead }]
      volumes:
        - { name: state, hostPath: { path: {{ quote $agent.stateDir }}, type: DirectoryOrCreate } }
{{- include "fairlead.account" (list . $values (dict "name" $name "namespace" $values.namespace "roles" $roles)) }}
{{- include "fairlead.scrape" (list . $values (dict "name" $name "namespace" $values.namespace "selector" (dict "app" $name))) }}
{{- end }}
