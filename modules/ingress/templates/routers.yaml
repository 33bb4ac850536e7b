{{- if include "fairlead.runsHere" . }}
{{- /* Routers go on serving after an uninstall, so what they need stays too. */}}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $rules := .Files.Get "rbac/router.yaml" | fromYamlArray }}
{{- if $values.router.readSecrets }}
{{- $rules = append $rules (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "list" "watch")) }}
{{- end }}
{{- $keep := dict "helm.sh/resource-policy" "keep" }}
{{- $roles := list (dict "name" "openshift-ingress-router" "rules" $rules) }}
{{- include "fairlead.namespace" (list . "openshift-ingress" "privileged") }}
{{- include "fairlead.account" (list . $values (dict "name" "router" "namespace" "openshift-ingress" "annotations" $keep "roles" $roles)) }}
{{- $default := $values.default | default dict }}
{{- with $values.domain }}
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata:
  {{- include "fairlead.metadata" (list $ "default" "openshift-ingress-operator") | nindent 2 }}
  annotations: {{ merge (deepCopy $keep) ($default.annotations | default dict) | toJson }}
spec: {{- merge (dict "domain" (lower .)) ($default.spec | default dict) | toYaml | nindent 2 }}
{{- end }}
{{- end }}
