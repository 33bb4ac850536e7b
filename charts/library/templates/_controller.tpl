{{/*
A controller's Deployment, with its account. Takes (list $ $values CONTROLLER), where CONTROLLER has `name`, `namespace`,
`runs` (for --controllers), `crds` (for --only), `env` and `roles`.
*/}}
{{- define "fairlead.controller" -}}
{{- $root := first . }}
{{- $values := index . 1 }}
{{- $it := index . 2 }}
{{- $roles := $it.roles }}
{{- if $values.crds.upgrade }}
{{- $rule := dict "apiGroups" (list "apiextensions.k8s.io") "resources" (list "customresourcedefinitions") "verbs" (list "get" "create" "patch") }}
{{- $_ := set $rule "resourceNames" (include "fairlead.crds" $root | fromJsonArray) }}
{{- $roles = append $roles (dict "name" (printf "fairlead-%s-crds" $it.runs) "rules" (list $rule)) }}
{{- end }}
{{- include "fairlead.account" (list $root $values (dict "name" $it.name "namespace" $it.namespace "roles" $roles)) }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "fairlead.metadata" (list $root $it.name $it.namespace) | nindent 2 }}
    app.kubernetes.io/name: fairlead
spec:
  replicas: {{ int $values.controller.replicas }}
  revisionHistoryLimit: 3
  selector:
    matchLabels: { app: {{ $it.name }} }
  template:
    metadata:
      labels:
        app: {{ $it.name }}
        {{- include "fairlead.labels" $root | nindent 8 }}
    spec:
      serviceAccountName: {{ $it.name }}
      priorityClassName: {{ $values.controller.priorityClassName | quote }}
      enableServiceLinks: false
      {{- include "fairlead.placement" $values.controller | nindent 6 }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: { matchLabels: { app: {{ $it.name }} } }
      {{- if $values.crds.upgrade }}
      # Helm installs CRDs, but never upgrades them.
      initContainers:
        - name: crds
          {{- include "fairlead.container" . | nindent 10 }}
          args: [crds, apply, --only={{ $it.crds | join ", --only=" }}, --field-manager=helm]
          resources: {{ toJson $values.controller.resources }}
      {{- end }}
      containers:
        - name: controller
          {{- include "fairlead.container" . | nindent 10 }}
          args: [controller, --controllers={{ $it.runs }}]
          env:
            {{- include "fairlead.env" (merge (dict "METRICS_ADDRESS_PORT" ":9302" "LOG_LEVEL" $values.logLevel) $it.env) | trim | nindent 12 }}
          ports: [{ name: metrics, containerPort: 9302 }]
          {{- include "fairlead.probes" (dict "path" "/healthz" "port" "metrics") | nindent 10 }}
          resources: {{ toJson $values.controller.resources }}
{{- include "fairlead.scrape" (list $root $values (dict "name" $it.name "namespace" $it.namespace "selector" (dict "app" $it.name))) }}
{{- include "fairlead.uninstall" . }}
{{- end }}

{{/* After an uninstall nobody is left to remove the controller's finalizers, so a last Job does. */}}
{{- define "fairlead.uninstall" -}}
{{- $root := first . }}
{{- $values := index . 1 }}
{{- $it := index . 2 }}
{{- $name := printf "fairlead-%s-uninstall" $it.runs }}
{{- $hook := dict "helm.sh/hook" "post-delete" "helm.sh/hook-delete-policy" "before-hook-creation,hook-succeeded" }}
{{- $rules := $it.uninstallRules | default list }}
{{- range include "fairlead.crds" $root | fromJsonArray }}
{{- $crd := splitn "." 2 . }}
{{- if ne $crd._0 "routes" }}
{{- $rules = append $rules (dict "apiGroups" (list $crd._1) "resources" (list $crd._0) "verbs" (list "list" "patch")) }}
{{- end }}
{{- end }}
{{- $account := dict "name" $name "namespace" $it.namespace "annotations" $hook "roles" (list (dict "name" $name "rules" $rules)) }}
{{- include "fairlead.account" (list $root $values $account) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "fairlead.metadata" (list $root $name $it.namespace) | nindent 2 }}
  annotations: {{ merge (dict "helm.sh/hook-weight" "1") $hook | toJson }}
spec:
  activeDeadlineSeconds: 120
  template:
    spec:
      serviceAccountName: {{ $name }}
      restartPolicy: OnFailure
      enableServiceLinks: false
      {{- include "fairlead.placement" $values.controller | nindent 6 }}
      containers:
        - name: release
          {{- include "fairlead.container" . | nindent 10 }}
          args: [crds, release, --only={{ $it.runs }}]
          resources: {{ toJson $values.controller.resources }}
{{- end }}
