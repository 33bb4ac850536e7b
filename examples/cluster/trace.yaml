# Bind it to whoever runs `fairlead trace`, `status` or `plan --cluster`. It only reads.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-trace }
rules:
  - { apiGroups: [''], resources: [nodes], verbs: [list, watch] }
  - { apiGroups: [network.deckhouse.io], resources: [routingtables, iprulesets], verbs: [list, watch] }
  - apiGroups: [internal.network.deckhouse.io]
    resources: [sdninternalnoderoutingtables, sdninternalnodeiprulesets]
    verbs: [list, watch]
  - { apiGroups: [fairlead.io], resources: [uplinks, nodeuplinks], verbs: [list, watch] }
  - { apiGroups: [operator.openshift.io], resources: [ingresscontrollers], verbs: [list, watch] }
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [list, watch] }
  - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [list, watch] }
---
# Bind this one with a RoleBinding in openshift-ingress and one in d8-static-routing-manager, and not cluster-wide.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-trace-pods }
rules:
  - { apiGroups: [''], resources: [pods], verbs: [list] }
  - { apiGroups: [''], resources: [pods/proxy], verbs: [get] }
