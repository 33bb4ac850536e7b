# Made by npm run charts.
- name: fairlead-routing-controller
  rules:
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - list
        - watch
    - apiGroups:
        - network.deckhouse.io
      resources:
        - routingtables
        - iprulesets
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - network.deckhouse.io
      resources:
        - routingtables/status
        - iprulesets/status
      verbs:
        - patch
    - apiGroups:
        - network.deckhouse.io
      resources:
        - routingtables/finalizers
        - iprulesets/finalizers
      verbs:
        - update
    - apiGroups:
        - internal.network.deckhouse.io
      resources:
        - sdninternalnoderoutingtables
        - sdninternalnodeiprulesets
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
    - apiGroups:
        - fairlead.io
      resources:
        - uplinks
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - fairlead.io
      resources:
        - uplinks/status
      verbs:
        - patch
    - apiGroups:
        - fairlead.io
      resources:
        - uplinks/finalizers
      verbs:
        - update
    - apiGroups:
        - fairlead.io
      resources:
        - nodeuplinks
      verbs:
        - list
        - watch
        - create
        - patch
        - delete
- name: fairlead-routing-controller
  namespace: '{{ .namespace }}'
  rules:
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - list
        - watch
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - fairlead-routing
      verbs:
        - get
        - patch
- name: fairlead-routing-events
  namespace: default
  rules:
    - apiGroups:
        - ''
      resources:
        - events
      verbs:
        - create
