# Lets the router read every Secret: RBAC cannot tell them apart by type. Without this, each namespace grants it the
# Secrets that its routes name, with a Role that has resourceNames.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-router-secrets }
rules:
  - { apiGroups: [''], resources: [secrets], verbs: [list, watch] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: fairlead-router-secrets }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-router-secrets }
subjects: [{ kind: ServiceAccount, name: router, namespace: fairlead }]
