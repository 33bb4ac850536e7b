# Made by npm run charts.
- apiGroups:
    - route.openshift.io
  resources:
    - routes
  verbs:
    - list
    - watch
- apiGroups:
    - networking.k8s.io
  resources:
    - ingresses
    - ingressclasses
  verbs:
    - list
    - watch
- apiGroups:
    - discovery.k8s.io
  resources:
    - endpointslices
  verbs:
    - list
    - watch
- apiGroups:
    - ''
  resources:
    - services
    - namespaces
  verbs:
    - list
    - watch
- apiGroups:
    - fairlead.io
  resources:
    - nodeuplinks
  verbs:
    - list
    - watch
- apiGroups:
    - route.openshift.io
  resources:
    - routes/status
  verbs:
    - patch
- apiGroups:
    - networking.k8s.io
  resources:
    - ingresses/status
  verbs:
    - patch
- apiGroups:
    - ''
  resources:
    - events
  verbs:
    - create
- apiGroups:
    - authentication.k8s.io
  resources:
    - tokenreviews
  verbs:
    - create
- apiGroups:
    - authorization.k8s.io
  resources:
    - subjectaccessreviews
  verbs:
    - create
