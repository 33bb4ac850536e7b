{{- /* Tells each node's containerd where the in-cluster address is, whom to trust there, and how to log in. */}}
{{- $values := include "fairlead.values" . | fromYaml }}
{{- with $values.containerdHostsDir }}
{{- $container := omit (include "fairlead.agentContainer" (list $ $values) | fromYaml) "args" }}
{{- $_ := unset $container.securityContext.capabilities "add" }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "fairlead.metadata" (list $ "registry-nodes" "d8-system") | nindent 2 }}
spec:
  revisionHistoryLimit: 3
  selector:
    matchLabels: { app: registry-nodes }
  updateStrategy:
    rollingUpdate: { maxUnavailable: 100% }
  template:
    metadata:
      labels:
        app: registry-nodes
        {{- include "fairlead.labels" $ | nindent 8 }}
      annotations: { fairlead.io/checksum: {{ dig "internal" "registry" "checksum" "" ($.Values.global | default dict) | quote }} }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: system-node-critical
      imagePullSecrets: {{ $values.imagePullSecrets | default list | toJson }}
      {{- include "fairlead.placement" (dict "tolerations" (list (dict "operator" "Exists"))) | nindent 6 }}
      containers:
        - name: hosts
          {{- toYaml $container | nindent 10 }}
          command:
            - tini
            - --
            - sh
            - -ec
            - install -m 600 -D -t /hosts/registry.d8-system.svc:5001 /config/ca.crt /config/hosts.toml; exec sleep infinity
          resources: { requests: { cpu: 1m, memory: 4Mi } }
          volumeMounts:
            - { name: config, mountPath: /config, readOnly: true }
            - { name: hosts, mountPath: /hosts }
      volumes:
        - name: config
          secret: { secretName: registry-config, items: [{ key: ca.crt, path: ca.crt }, { key: hosts.toml, path: hosts.toml }] }
        - { name: hosts, hostPath: { path: {{ quote . }}, type: DirectoryOrCreate } }
{{- end }}
