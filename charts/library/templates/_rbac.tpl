{{/*
A service account and its rights. Takes (list $ $values ACCOUNT), where ACCOUNT has `name`, `namespace`, `roles`, and
maybe `bindings` to ClusterRoles that exist, and `annotations` for all of the objects.
A role has `name` and `rules`, and a `namespace` unless it is cluster-wide.
*/}}
{{- define "fairlead.account" -}}
{{- $root := first . }}
{{- $account := index . 2 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "fairlead.metadata" (list $root $account.name $account.namespace) | nindent 2 }}
  annotations: {{ $account.annotations | default dict | toJson }}
{{- with (index . 1).imagePullSecrets }}
imagePullSecrets: {{ toJson . }}
{{- end }}
{{- range $account.bindings }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- include "fairlead.metadata" (list $root (printf "fairlead-%s-%s" $account.name .) "") | nindent 2 }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ . }} }
subjects: [{ kind: ServiceAccount, name: {{ $account.name }}, namespace: {{ quote $account.namespace }} }]
{{- end }}
{{- range $account.roles }}
{{- $kind := ternary "Role" "ClusterRole" (hasKey . "namespace") }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- include "fairlead.metadata" (list $root .name .namespace) | nindent 2 }}
  annotations: {{ $account.annotations | default dict | toJson }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- include "fairlead.metadata" (list $root .name .namespace) | nindent 2 }}
  annotations: {{ $account.annotations | default dict | toJson }}
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }} }
subjects: [{ kind: ServiceAccount, name: {{ $account.name }}, namespace: {{ quote $account.namespace }} }]
{{- end }}
{{- end }}

{{/* The names of the chart's CRDs, as a JSON list. Takes $. */}}
{{- define "fairlead.crds" -}}
{{- $names := list }}
{{- range $path, $_ := .Files.Glob "crds/*.yaml" }}
{{- $names = append $names ($path | base | trimSuffix ".yaml") }}
{{- end }}
{{- toJson $names }}
{{- end }}
