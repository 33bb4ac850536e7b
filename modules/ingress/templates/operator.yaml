{{- if include "fairlead.runsHere" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $namespace := "openshift-ingress-operator" }}
{{- $env := dict "FAIRLEAD_IMAGE" (include "fairlead.image" (list . $values)) "FAIRLEAD_IMAGE_PULL_POLICY" (include "fairlead.pullPolicy" (list . $values)) "INGRESS_DOMAIN" (lower $values.domain) }}
{{- with $values.router.resources }}{{ $_ := set $env "ROUTER_RESOURCES" (toJson .) }}{{ end }}
{{- $roles := .Files.Get "rbac/operator.yaml" | fromYamlArray }}
{{- include "fairlead.namespace" (list . $namespace "restricted") }}
{{- include "fairlead.controller" (list . $values (dict "name" "ingress-operator" "namespace" $namespace "runs" "ingress" "crds" (list "router" "ingress") "env" $env "roles" $roles)) }}
{{- include "fairlead.monitoring" (list . $values $namespace) }}
{{- end }}
