{{- if include "platform.isWanted" . }}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- $it := $values.controller }}
{{- $container := include "fairlead.container" (list . $values) | fromYaml }}
{{- $_ := set $container "image" (include "platform.image" (list . $values "deckhouse")) }}
{{- $init := set (include "fairlead.chownContainer" (list . $values) | fromYaml) "image" $container.image }}
{{- $_ := mergeOverwrite $container.securityContext (dict "runAsUser" 64535 "runAsGroup" 64535) }}
{{- /* The controller makes the same change to its Deployment when the ConfigMap appears. */}}
{{- if lookup "v1" "ConfigMap" "d8-system" "chroot-mode" }}
{{- $_ := set $container "command" (list "setpriv-isolate" "--inh-caps=+sys_admin,+sys_chroot" "--ambient-caps=+sys_admin,+sys_chroot" "fairlead") }}
{{- $_ := mergeOverwrite $container.securityContext (dict "allowPrivilegeEscalation" true "appArmorProfile" (dict "type" "Unconfined") "capabilities" (dict "add" (list "SYS_ADMIN" "SYS_CHROOT"))) }}
{{- end }}
{{- $env := dict
  "FAIRLEAD_IMAGE" $container.image
  "MODULES_DIR" "/deckhouse/modules:/deckhouse/shared"
  "ADMISSION_SERVICE" "d8-system/deckhouse:4223"
  "DOWNLOADED_MODULES_DIR" "/deckhouse/downloaded"
  "HOOK_TIMEOUT" $it.hookTimeout
  "SCAN_INTERVAL" $it.scanInterval
  "UPDATE_TIMEOUT" $it.updateTimeout
  "LOG_LEVEL" $values.logLevel }}
{{- include "fairlead.namespace" (list . "d8-system" "privileged") }}
---
{{- include "platform.deployment" (list . $values "deckhouse" $it) }}
      {{- if $it.hostNetwork }}
      hostNetwork: true
      {{- end }}
      initContainers:
        - name: init-downloaded-modules
          {{- toYaml $init | nindent 10 }}
          args: [module, prepare, /deckhouse/downloaded, --owner=64535]
          resources: {{ toJson $it.resources }}
          volumeMounts: [{ name: downloaded, mountPath: /deckhouse/downloaded }]
      containers:
        - name: deckhouse
          {{- toYaml $container | nindent 10 }}
          args: [controller, --controllers=platform]
          env:
            - { name: POD_NAME, valueFrom: { fieldRef: { fieldPath: metadata.name } } }
            - { name: POD_IP, valueFrom: { fieldRef: { fieldPath: status.podIP } } }
            {{- include "fairlead.env" $env | trim | nindent 12 }}
          ports:
            - { name: metrics, containerPort: 4222 }
            - { name: webhook, containerPort: 4223 }
            - { name: debug, containerPort: 4204 }
          {{- include "platform.probes" "metrics" | nindent 10 }}
          resources: {{ toJson $it.resources }}
          volumeMounts:
            - { name: downloaded, mountPath: /deckhouse/downloaded }
            - { name: shared, mountPath: /deckhouse/shared, readOnly: true }
            - { name: state, mountPath: /var/lib/fairlead }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: downloaded, hostPath: { path: {{ quote $it.downloadedDir }}, type: DirectoryOrCreate } }
        - { name: shared, configMap: { name: deckhouse-shared-values } }
        - { name: state, emptyDir: {} }
        - { name: tmp, emptyDir: {} }
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "fairlead.metadata" (list . "deckhouse-shared-values" "d8-system") | nindent 2 }}
data:
  {{- $handedOn := dict "image" (dict "pullPolicy" $container.imagePullPolicy) "imagePullSecrets" ($values.imagePullSecrets | default list) "monitoring" $values.monitoring }}
  values.yaml: {{ mergeOverwrite (dict "global" $handedOn) ($values.moduleValues | default dict) | toYaml | toJson }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "fairlead.metadata" (list . "deckhouse" "d8-system") | nindent 2 }}
spec:
  selector: { app: deckhouse }
  # A module that is starting may need its own webhooks.
  publishNotReadyAddresses: true
  ports:
    - { name: metrics, port: 4222, targetPort: metrics }
    - { name: webhook, port: 4223, targetPort: webhook }
    - { name: debug, port: 4204, targetPort: debug }
{{- /* A module's chart may hold any object, roles too. */}}
{{- include "fairlead.account" (list . $values (dict "name" "deckhouse" "namespace" "d8-system" "bindings" (list "cluster-admin"))) }}
{{- include "fairlead.scrape" (list . $values (dict "name" "fairlead-platform" "namespace" "d8-system" "selector" (dict "app" "deckhouse") "morePaths" (list "/metrics/hooks"))) }}
{{- include "fairlead.monitoring" (list . $values "d8-system") }}
{{- $registrations := dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations" "mutatingwebhookconfigurations") "verbs" (list "list" "delete") }}
{{- include "fairlead.uninstall" (list . $values (dict "namespace" "d8-system" "runs" "platform" "uninstallRules" (list $registrations))) }}
{{- end }}
