{{- $values := include "fairlead.values" . | fromYaml }}
{{- $name := "simple-bridge" }}
{{- $namespace := "d8-cni-simple-bridge" }}
{{- $container := include "fairlead.agentContainer" (list . $values) | fromYaml }}
{{- $_ := set $container "args" (list "cni-bridge" "--host-root=/host" "--ready-file=/tmp/ready" (printf "--mtu=%d" (int $values.mtu))) }}
{{- $_ := set $container.securityContext.capabilities "add" (list "NET_ADMIN" "NET_RAW") }}
{{- $rules := list
  (dict "apiGroups" (list "") "resources" (list "nodes") "verbs" (list "list" "watch"))
  (dict "apiGroups" (list "network.deckhouse.io") "resources" (list "cnimigrations" "cninodemigrations") "verbs" (list "get" "list")) }}
{{- include "fairlead.namespace" (list . $namespace "privileged") }}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "fairlead.metadata" (list . $name $namespace) | nindent 2 }}
spec:
  revisionHistoryLimit: 3
  selector:
    matchLabels: { app: {{ $name }} }
  updateStrategy:
    rollingUpdate: { maxUnavailable: 10% }
  template:
    metadata:
      labels:
        app: {{ $name }}
        {{- include "fairlead.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      hostNetwork: true
      priorityClassName: {{ $values.priorityClassName | quote }}
      enableServiceLinks: false
      {{- include "fairlead.placement" $values | nindent 6 }}
      containers:
        - name: agent
          {{- toYaml $container | nindent 10 }}
          env:
            - { name: NODE_NAME, valueFrom: { fieldRef: { fieldPath: spec.nodeName } } }
            {{- include "fairlead.env" (dict "LOG_LEVEL" $values.logLevel) | trim | nindent 12 }}
          readinessProbe: { exec: { command: [test, -e, /tmp/ready] }, periodSeconds: 3 }
          resources: {{ toJson $values.resources }}
          volumeMounts:
            - { name: config, mountPath: /host/etc/cni/net.d }
            - { name: bin, mountPath: /host/opt/cni/bin }
            - { name: lock, mountPath: /run/xtables.lock }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: config, hostPath: { path: {{ quote $values.configDir }}, type: DirectoryOrCreate } }
        - { name: bin, hostPath: { path: {{ quote $values.binDir }}, type: DirectoryOrCreate } }
        - { name: lock, hostPath: { path: /run/xtables.lock, type: FileOrCreate } }
        - { name: tmp, emptyDir: {} }
{{- include "fairlead.account" (list . $values (dict "name" $name "namespace" $namespace "roles" (list (dict "name" "fairlead-simple-bridge" "rules" $rules)))) }}
