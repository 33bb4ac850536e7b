{{- define "labels.all" -}}
labels: { module: {{ .Chart.Name }}, heritage: deckhouse }
{{- end }}
