{{- if include "fairlead.runsHere" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $roles := tpl (.Files.Get "rbac/controller.yaml") (dict "namespace" $values.namespace) | fromYamlArray }}
{{- $env := dict "ROUTING_TABLE_ID_MIN" (int64 $values.routingTableIDMin) "ROUTING_TABLE_ID_MAX" (int64 $values.routingTableIDMax) "WAVE_TIMEOUT" $values.waveTimeout }}
{{- include "fairlead.namespace" (list . $values.namespace "privileged") }}
{{- include "fairlead.controller" (list . $values (dict "name" "fairlead-routing-controller" "namespace" $values.namespace "runs" "routing" "crds" (list "routing") "env" $env "roles" $roles)) }}
{{- include "fairlead.monitoring" (list . $values $values.namespace) }}
{{- end }}
