# The least that `fairlead controller --controllers ingress` needs, and the account of the routers that it runs.
apiVersion: v1
kind: Namespace
metadata: { name: openshift-ingress-operator }
---
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-ingress
  # No lower level admits a pod on the host's network.
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/audit: privileged
    pod-security.kubernetes.io/warn: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: ingress-operator, namespace: openshift-ingress-operator }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: fairlead-ingress-operator, namespace: openshift-ingress-operator }
rules:
  # patch is for the finalizer.
  - { apiGroups: [operator.openshift.io], resources: [ingresscontrollers], verbs: [get, list, watch, patch] }
  - { apiGroups: [operator.openshift.io], resources: [ingresscontrollers/status], verbs: [patch] }
  - { apiGroups: [''], resources: [secrets], resourceNames: [router-ca], verbs: [list, watch, update] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [fairlead-ingress], verbs: [get, patch] }
  # RBAC cannot limit create to a name.
  - { apiGroups: [''], resources: [secrets], verbs: [create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: fairlead-ingress-operator, namespace: openshift-ingress-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-ingress-operator }
subjects: [{ kind: ServiceAccount, name: ingress-operator, namespace: openshift-ingress-operator }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: fairlead-ingress-operator, namespace: openshift-ingress }
rules:
  - { apiGroups: [apps], resources: [deployments], verbs: [list, watch, create, update, patch, delete] }
  - { apiGroups: [''], resources: [services, secrets, configmaps], verbs: [list, watch, create, update, delete] }
  - { apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list, watch, create, update, delete] }
  - { apiGroups: [monitoring.coreos.com], resources: [servicemonitors], verbs: [list, watch, create, update, delete] }
  - { apiGroups: [''], resources: [pods], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: fairlead-ingress-operator, namespace: openshift-ingress }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-ingress-operator }
subjects: [{ kind: ServiceAccount, name: ingress-operator, namespace: openshift-ingress-operator }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-ingress-operator }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
  - { apiGroups: [fairlead.io], resources: [uplinks], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingressclasses], verbs: [list, watch, create, update, delete] }
  # To take a deleted shard out of the statuses.
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [get, list] }
  - { apiGroups: [route.openshift.io], resources: [routes/status], verbs: [patch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [get, list] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch] }
  # To say in status that one of these is missing.
  - { apiGroups: [''], resources: [namespaces], resourceNames: [openshift-ingress], verbs: [get] }
  - { apiGroups: [''], resources: [serviceaccounts], resourceNames: [router], verbs: [get] }
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles, clusterrolebindings]
    resourceNames: [openshift-ingress-router]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: fairlead-ingress-operator }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-ingress-operator }
subjects: [{ kind: ServiceAccount, name: ingress-operator, namespace: openshift-ingress-operator }]
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: router, namespace: openshift-ingress }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: openshift-ingress-router }
rules:
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [list, watch] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
  # Without secrets, each namespace grants those that its routes name.
  - { apiGroups: [''], resources: [services, namespaces, secrets], verbs: [list, watch] }
  - { apiGroups: [fairlead.io], resources: [nodeuplinks], verbs: [list, watch] }
  - { apiGroups: [route.openshift.io], resources: [routes/status], verbs: [patch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
  - { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: openshift-ingress-router }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: openshift-ingress-router }
subjects: [{ kind: ServiceAccount, name: router, namespace: openshift-ingress }]
