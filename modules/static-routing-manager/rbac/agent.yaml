# Made by npm run charts.
- name: fairlead-routing-agent
  rules:
    - apiGroups:
        - internal.network.deckhouse.io
      resources:
        - sdninternalnoderoutingtables
        - sdninternalnodeiprulesets
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - internal.network.deckhouse.io
      resources:
        - sdninternalnoderoutingtables/status
        - sdninternalnodeiprulesets/status
      verbs:
        - patch
    - apiGroups:
        - fairlead.io
      resources:
        - nodeuplinks
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - fairlead.io
      resources:
        - nodeuplinks/status
      verbs:
        - patch
- name: fairlead-routing-agent
  namespace: '{{ .namespace }}'
  rules:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
        - patch
        - delete
