# The least that `fairlead router` needs, and its IngressClass. router-secrets.yaml lets it read TLS Secrets.
apiVersion: v1
kind: Namespace
metadata: { name: fairlead }
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: router, namespace: fairlead }
---
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: { name: fairlead }
spec: { controller: fairlead.io/router }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-router }
rules:
  - { apiGroups: [route.openshift.io], resources: [routes], verbs: [list, watch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses, ingressclasses], verbs: [list, watch] }
  - { apiGroups: [discovery.k8s.io], resources: [endpointslices], verbs: [list, watch] }
  # endpoints are for --watch-endpoints, and namespaces for --namespace-labels.
  - { apiGroups: [''], resources: [services, endpoints, namespaces], verbs: [list, watch] }
  # For --uplink.
  - { apiGroups: [fairlead.io], resources: [nodeuplinks], verbs: [list, watch] }
  # --update-status=false needs none of these three.
  - { apiGroups: [route.openshift.io], resources: [routes/status], verbs: [patch] }
  - { apiGroups: [networking.k8s.io], resources: [ingresses/status], verbs: [patch] }
  - { apiGroups: [''], resources: [events], verbs: [create] }
  # For bearer tokens on /metrics.
  - { apiGroups: [authentication.k8s.io], resources: [tokenreviews], verbs: [create] }
  - { apiGroups: [authorization.k8s.io], resources: [subjectaccessreviews], verbs: [create] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: fairlead-router }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fairlead-router }
subjects: [{ kind: ServiceAccount, name: router, namespace: fairlead }]
---
# Bind it to whoever scrapes the router.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: fairlead-router-metrics }
rules:
  - { apiGroups: [route.openshift.io], resources: [routers/metrics], verbs: [get] }
