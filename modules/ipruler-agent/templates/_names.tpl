{{/* The name and the selector are those of ipruler's chart, so that its release can be upgraded to this one. */}}
{{- define "ipruler-agent.name" -}}
{{- $base := .Values.nameOverride | default .Chart.Name }}
{{- $joined := ternary .Release.Name (printf "%s-%s" .Release.Name $base) (contains $base .Release.Name) }}
{{- .Values.fullnameOverride | default $joined | trunc 63 | trimSuffix "-" }}
{{- end }}

{{- define "ipruler-agent.selector" -}}
app: ipruler-agent
app.kubernetes.io/name: {{ .Values.nameOverride | default .Chart.Name | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* The Secret with the API's token, or nothing if the API takes none. */}}
{{- define "ipruler-agent.secret" -}}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $api := $values.api }}
{{- if and (include "ipruler-agent.hasApi" .) (or $api.token $api.existingSecret (not $api.allowFrom)) }}
{{- $api.existingSecret | default (include "ipruler-agent.name" .) }}
{{- end }}
{{- end }}

{{- define "ipruler-agent.hasApi" -}}
{{- $config := get (include "fairlead.values" . | fromYaml) "agent-config" | default dict }}
{{- if eq ($config.mode | default "api" | lower) "api" }}true{{ end }}
{{- end }}
