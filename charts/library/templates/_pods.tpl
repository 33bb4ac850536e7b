{{/* The start of a container that runs without root, and may write nowhere. */}}
{{- define "fairlead.container" -}}
image: {{ include "fairlead.image" . | quote }}
imagePullPolicy: {{ include "fairlead.pullPolicy" . }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL] }
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* The start of a container that hands a host's folder to another user. */}}
{{- define "fairlead.chownContainer" -}}
{{- $container := include "fairlead.container" . | fromYaml }}
{{- $_ := mergeOverwrite $container.securityContext (dict "runAsUser" 0 "runAsGroup" 0 "runAsNonRoot" false "capabilities" (dict "add" (list "CHOWN"))) }}
{{- toYaml $container }}
{{- end }}

{{/* The start of an agent's container. It is user 0 to own its files on the host, with none of root's other powers. */}}
{{- define "fairlead.agentContainer" -}}
image: {{ include "fairlead.image" . | quote }}
imagePullPolicy: {{ include "fairlead.pullPolicy" . }}
args: [agent]
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  runAsUser: 0
  runAsGroup: 0
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: { drop: [ALL], add: [NET_ADMIN] }
  seccompProfile: { type: RuntimeDefault }
{{- end }}

{{/* Takes the `httpGet`. A daemon that is still starting on a busy node gets two minutes. */}}
{{- define "fairlead.probes" -}}
startupProbe: { httpGet: {{ toJson . }}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 120 }
readinessProbe: { httpGet: {{ toJson . }}, periodSeconds: 10, timeoutSeconds: 5 }
livenessProbe: { httpGet: {{ toJson . }}, periodSeconds: 10, timeoutSeconds: 5, failureThreshold: 6 }
{{- end }}

{{/* Takes a map with `nodeSelector` and `tolerations`. */}}
{{- define "fairlead.placement" -}}
nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") (.nodeSelector | default dict) | toJson }}
tolerations: {{ .tolerations | default list | toJson }}
{{- end }}
