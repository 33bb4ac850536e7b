{{/*
A Deployment, down to its pod's placement. Takes (list $ $values NAME SETTINGS). The controller may have scaled it, and
Helm refuses to apply another value to a field that someone else has set.
*/}}
{{- define "platform.deployment" -}}
{{- $root := first . }}
{{- $name := index . 2 }}
{{- $it := index . 3 }}
{{- $live := lookup "apps/v1" "Deployment" "d8-system" $name }}
{{- $isAvailable := or (index . 1).highAvailability (dig "highAvailability" false ($root.Values.global | default dict)) }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fairlead.metadata" (list $root $name "d8-system") | nindent 2 }}
    app.kubernetes.io/name: fairlead
  annotations: { fairlead.io/chart-image: {{ include "fairlead.image" . | quote }} }
spec:
  {{- if dig "metadata" "annotations" "fairlead.io/chart-replicas" "" $live }}
  replicas: {{ $live.spec.replicas }}
  {{- else }}
  replicas: {{ if $isAvailable }}2{{ else }}1{{ end }}
  {{- end }}
  revisionHistoryLimit: 3
  selector:
    matchLabels: { app: {{ $name }} }
  strategy:
    # On the host's network, a new pod cannot start beside the old one.
    rollingUpdate: {{ if $it.hostNetwork }}{ maxSurge: 0, maxUnavailable: 1 }{{ else }}{ maxSurge: 1, maxUnavailable: 0 }{{ end }}
  template:
    metadata:
      labels:
        app: {{ $name }}
        {{- include "fairlead.labels" $root | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      priorityClassName: {{ $it.priorityClassName | quote }}
      enableServiceLinks: false
      {{- /* With no network plugin, every node has this taint. */}}
      {{- $unready := ternary (list (dict "key" "node.kubernetes.io/not-ready" "effect" "NoSchedule" "operator" "Exists")) list (eq (toString $it.hostNetwork) "true") }}
      {{- include "fairlead.placement" (dict "nodeSelector" $it.nodeSelector "tolerations" (concat ($it.tolerations | default list) $unready)) | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: {{ $name }} } }
{{- end }}

{{/* Takes (list $ $values NAME). Once the platform has updated itself, its image stays until the values name another. */}}
{{- define "platform.image" -}}
{{- $own := include "fairlead.image" . }}
{{- $live := lookup "apps/v1" "Deployment" "d8-system" (index . 2) }}
{{- $marks := dig "metadata" "annotations" dict $live }}
{{- if and (get $marks "fairlead.io/release") (eq (get $marks "fairlead.io/chart-image") $own) }}
{{- (first $live.spec.template.spec.containers).image }}
{{- else }}
{{- $own }}
{{- end }}
{{- end }}

{{/* Takes the name of the port. */}}
{{- define "platform.probes" -}}
startupProbe: { httpGet: { path: /healthz, port: {{ . }} }, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 120 }
readinessProbe: { httpGet: { path: /readyz, port: {{ . }} }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 5 }
livenessProbe: { httpGet: { path: /healthz, port: {{ . }} }, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
{{- end }}

{{/* Helm takes a condition with no value for true, and --reuse-values from a release without the platform has none. */}}
{{- define "platform.isWanted" -}}
{{- if or .Chart.IsRoot (.Values.global | default dict).platform }}true{{ end }}
{{- end }}
