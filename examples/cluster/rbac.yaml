# The least that the routing controller and the agents need. They share a namespace, for their Leases.
apiVersion: v1
kind: Namespace
metadata: { name: fairlead }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: controller, namespace: fairlead }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: agent, namespace: fairlead }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-routing-controller }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
  # patch is for the finalizer.
  - { apiGroups: [network.deckhouse.io], resources: [routingtables, iprulesets], verbs: [get, list, watch, patch] }
  - { apiGroups: [network.deckhouse.io], resources: [routingtables/status, iprulesets/status], verbs: [patch] }
  # For blockOwnerDeletion in the owner references.
  - { apiGroups: [network.deckhouse.io], resources: [routingtables/finalizers, iprulesets/finalizers], verbs: [update] }
  - apiGroups: [internal.network.deckhouse.io]
    resources: [sdninternalnoderoutingtables, sdninternalnodeiprulesets]
    verbs: [list, watch, create, patch, delete]
  # The same for Uplinks. Without these four, the rest still works.
  - { apiGroups: [fairlead.io], resources: [uplinks], verbs: [get, list, watch, patch] }
  - { apiGroups: [fairlead.io], resources: [uplinks/status], verbs: [patch] }
  - { apiGroups: [fairlead.io], resources: [uplinks/finalizers], verbs: [update] }
  - { apiGroups: [fairlead.io], resources: [nodeuplinks], verbs: [list, watch, create, patch, delete] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-routing-agent }
rules:
  # patch is for the finalizer.
  - apiGroups: [internal.network.deckhouse.io]
    resources: [sdninternalnoderoutingtables, sdninternalnodeiprulesets]
    verbs: [get, list, watch, patch]
  - apiGroups: [internal.network.deckhouse.io]
    resources: [sdninternalnoderoutingtables/status, sdninternalnodeiprulesets/status]
    verbs: [patch]
  - { apiGroups: [fairlead.io], resources: [nodeuplinks], verbs: [get, list, watch, patch] }
  - { apiGroups: [fairlead.io], resources: [nodeuplinks/status], verbs: [patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: fairlead-routing-controller, namespace: fairlead }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch, create] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [fairlead-routing], verbs: [get, patch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: fairlead-routing-agent, namespace: fairlead }
rules:
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create, patch, delete] }
---
# The events of cluster-wide objects live in default.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: { name: fairlead-routing-events, namespace: default }
rules:
  - { apiGroups: [''], resources: [events], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: fairlead-routing-controller }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-routing-controller }
subjects: [{ kind: ServiceAccount, name: controller, namespace: fairlead }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: fairlead-routing-agent }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-routing-agent }
subjects: [{ kind: ServiceAccount, name: agent, namespace: fairlead }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: fairlead-routing-controller, namespace: fairlead }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-routing-controller }
subjects: [{ kind: ServiceAccount, name: controller, namespace: fairlead }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: fairlead-routing-agent, namespace: fairlead }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-routing-agent }
subjects: [{ kind: ServiceAccount, name: agent, namespace: fairlead }]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: fairlead-routing-events, namespace: default }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: fairlead-routing-events }
subjects: [{ kind: ServiceAccount, name: controller, namespace: fairlead }]
