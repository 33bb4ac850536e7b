# Made by npm run charts.
- name: fairlead-ingress-operator
  namespace: openshift-ingress-operator
  rules:
    - apiGroups:
        - operator.openshift.io
      resources:
        - ingresscontrollers
      verbs:
        - get
        - list
        - watch
        - patch
    - apiGroups:
        - operator.openshift.io
      resources:
        - ingresscontrollers/status
      verbs:
        - patch
    - apiGroups:
        - ''
      resources:
        - secrets
      resourceNames:
        - router-ca
      verbs:
        - list
        - watch
        - update
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      resourceNames:
        - fairlead-ingress
      verbs:
        - get
        - patch
    - apiGroups:
        - ''
      resources:
        - secrets
      verbs:
        - create
    - apiGroups:
        - coordination.k8s.io
      resources:
        - leases
      verbs:
        - create
- name: fairlead-ingress-operator
  namespace: openshift-ingress
  rules:
    - apiGroups:
        - apps
      resources:
        - deployments
      verbs:
        - list
        - watch
        - create
        - update
        - patch
        - delete
    - apiGroups:
        - ''
      resources:
        - services
        - secrets
        - configmaps
      verbs:
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - policy
      resources:
        - poddisruptionbudgets
      verbs:
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - monitoring.coreos.com
      resources:
        - servicemonitors
      verbs:
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - ''
      resources:
        - pods
      verbs:
        - list
        - watch
- name: fairlead-ingress-operator
  rules:
    - apiGroups:
        - ''
      resources:
        - nodes
      verbs:
        - list
        - watch
    - apiGroups:
        - fairlead.io
      resources:
        - uplinks
      verbs:
        - list
        - watch
    - apiGroups:
        - networking.k8s.io
      resources:
        - ingressclasses
      verbs:
        - list
        - watch
        - create
        - update
        - delete
    - apiGroups:
        - route.openshift.io
      resources:
        - routes
      verbs:
        - get
        - list
    - apiGroups:
        - route.openshift.io
      resources:
        - routes/status
      verbs:
        - patch
    - apiGroups:
        - networking.k8s.io
      resources:
        - ingresses
      verbs:
        - get
        - list
    - apiGroups:
        - networking.k8s.io
      resources:
        - ingresses/status
      verbs:
        - patch
    - apiGroups:
        - ''
      resources:
        - namespaces
      resourceNames:
        - openshift-ingress
      verbs:
        - get
    - apiGroups:
        - ''
      resources:
        - serviceaccounts
      resourceNames:
        - router
      verbs:
        - get
    - apiGroups:
        - rbac.authorization.k8s.io
      resources:
        - clusterroles
        - clusterrolebindings
      resourceNames:
        - openshift-ingress-router
      verbs:
        - get
