{{- if include "fairlead.runsHere" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $api := $values.api }}
{{- $name := include "ipruler-agent.name" . }}
{{- if gt (len (compact (list $api.token $api.existingSecret $api.allowFrom))) 1 }}
{{- fail "Set one of api.token, api.existingSecret and api.allowFrom: with a token, the address does not count." }}
{{- end }}
{{- if not (include "ipruler-agent.hasApi" .) }}
{{- $config := get $values "ipruler-config" | default "" }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fairlead.metadata" (list . $name .Release.Namespace) | nindent 2 }}
data:
  config.yaml: {{ ternary $config (toYaml $config) (kindIs "string" $config) | toJson }}
{{- else if and (include "ipruler-agent.secret" .) (not $api.existingSecret) }}
{{- $earlier := lookup "v1" "Secret" .Release.Namespace $name | dig "data" "token" "" | b64dec }}
apiVersion: v1
kind: Secret
metadata:
  {{- include "fairlead.metadata" (list . $name .Release.Namespace) | nindent 2 }}
data:
  token: {{ $api.token | default $earlier | default (randAlphaNum 40) | b64enc }}
{{- end }}
{{- end }}
