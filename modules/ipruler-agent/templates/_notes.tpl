{{- define "ipruler-agent.notes" -}}
{{- with include "ipruler-agent.secret" . }}
The ipruler API on each node's address takes this bearer token:

  kubectl -n {{ $.Release.Namespace }} get secret {{ . }} -o jsonpath='{.data.token}' | base64 -d

For a client that cannot send one, such as ipruler-operator, set api.allowFrom in its place.
{{- end }}
{{- end }}
