{{/* Takes (list $ NAME NAMESPACE LABELS). Prometheus may select by a label that the chart sets too, so LABELS win. */}}
{{- define "fairlead.watchedMetadata" -}}
{{- $labels := dict "labels" (index . 3 | default dict) }}
{{- mergeOverwrite (include "fairlead.metadata" . | fromYaml) $labels | toYaml }}
{{- end }}

{{/* Has Prometheus scrape the port `metrics` of some pods. Takes (list $ $values IT), where IT has `name`,
`namespace`, `selector` and maybe `morePaths`. */}}
{{- define "fairlead.scrape" -}}
{{- $root := first . }}
{{- $monitoring := (index . 1).monitoring }}
{{- $it := index . 2 }}
{{- if $monitoring.serviceMonitors }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "fairlead.metadata" (list $root $it.name $it.namespace) | nindent 2 }}
    fairlead.io/metrics: {{ $it.name }}
spec:
  clusterIP: None
  selector: {{ toJson $it.selector }}
  ports: [{ name: metrics, port: 9302, targetPort: metrics }]
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "fairlead.watchedMetadata" (list $root $it.name $it.namespace $monitoring.labels) | nindent 2 }}
spec:
  jobLabel: fairlead.io/metrics
  selector: { matchLabels: { fairlead.io/metrics: {{ $it.name }} } }
  endpoints:
    - port: metrics
      relabelings: [{ sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: node }]
    {{- range $it.morePaths }}
    - { port: metrics, path: {{ . }}, honorLabels: true }
    {{- end }}
{{- end }}
{{- end }}

{{/* The files of the chart's monitoring/ folder. Takes (list $ $values NAMESPACE). */}}
{{- define "fairlead.monitoring" -}}
{{- $root := first . }}
{{- $monitoring := (index . 1).monitoring }}
{{- $name := printf "fairlead-%s" $root.Chart.Name }}
{{- if $monitoring.alerts }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "fairlead.watchedMetadata" (list $root $name (index . 2) $monitoring.labels) | nindent 2 }}
spec: {{- $root.Files.Get "monitoring/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if $monitoring.dashboard }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fairlead.metadata" (list $root (printf "%s-dashboard" $name) (index . 2)) | nindent 2 }}
    grafana_dashboard: '1'
data:
  {{ $name }}.json: {{ $root.Files.Get "monitoring/dashboard.json" | toJson }}
{{- end }}
{{- end }}
