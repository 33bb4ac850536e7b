{{/* Takes $. */}}
{{- define "fairlead.labels" -}}
app.kubernetes.io/part-of: fairlead
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes (list $ NAME NAMESPACE); a cluster-wide object has "" for its namespace. */}}
{{- define "fairlead.metadata" -}}
name: {{ index . 1 | quote }}
{{- with index . 2 }}
namespace: {{ quote . }}
{{- end }}
labels: {{- include "fairlead.labels" (first .) | nindent 2 }}
{{- end }}

{{/*
Takes (list $ NAME POD_SECURITY_LEVEL). A namespace that someone else made stays theirs. An uninstall keeps ours, since
users put their objects in it.
*/}}
{{- define "fairlead.namespace" -}}
{{- $root := first . }}
{{- $name := index . 1 }}
{{- $found := lookup "v1" "Namespace" "" $name }}
{{- $owner := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $found }}
{{- if and (ne $name $root.Release.Namespace) (or (not $found) (eq $owner $root.Release.Name)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  {{- include "fairlead.metadata" (list $root $name "") | nindent 2 }}
    {{- range list "enforce" "warn" "audit" }}
    pod-security.kubernetes.io/{{ . }}: {{ index $ 2 }}
    {{- end }}
  annotations: { helm.sh/resource-policy: keep }
{{- end }}
{{- end }}
