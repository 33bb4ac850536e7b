{{- if include "platform.isWanted" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $it := $values.webhookHandler }}
{{- $name := "webhook-handler" }}
{{- $rules := concat (.Files.Get "rbac/webhook-handler.yaml" | fromYamlArray) ($it.rules | default list) }}
{{- $secrets := list
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create"))
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "list" "watch" "patch") "resourceNames" (list "webhook-handler-ca")) }}
{{- $roles := list (dict "name" "fairlead-webhook-handler" "rules" $rules) (dict "name" $name "namespace" "d8-system" "rules" $secrets) }}
{{- include "platform.deployment" (list . $values $name $it) }}
      containers:
        - name: handler
          {{- set (include "fairlead.container" (list . $values) | fromYaml) "image" (include "platform.image" (list . $values $name)) | toYaml | nindent 10 }}
          args: [webhook-handler, --admission-service=d8-system/webhook-handler:443]
          env:
            {{- include "fairlead.env" (dict "LOG_LEVEL" $values.logLevel) | trim | nindent 12 }}
          ports:
            - { name: webhook, containerPort: 9680 }
            - { name: metrics, containerPort: 9115 }
          {{- include "platform.probes" "metrics" | nindent 10 }}
          # The API server needs a moment to learn that this pod is going.
          lifecycle: { preStop: { sleep: { seconds: 5 } } }
          resources: {{ toJson $it.resources }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "fairlead.metadata" (list . $name "d8-system") | nindent 2 }}
spec:
  selector: { app: {{ $name }} }
  ports: [{ name: webhook, port: 443, targetPort: webhook }]
{{- include "fairlead.account" (list . $values (dict "name" $name "namespace" "d8-system" "roles" $roles "bindings" (list "view"))) }}
{{- include "fairlead.scrape" (list . $values (dict "name" "fairlead-webhook-handler" "namespace" "d8-system" "selector" (dict "app" $name))) }}
{{- end }}
