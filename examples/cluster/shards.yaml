# Three more shards on the nodes of `default`. See docs/ingress-controllers.md.

# By ports. It serves the Routes that have the label shard=internal.
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata: { name: internal, namespace: openshift-ingress-operator }
spec:
  domain: internal.example.com
  routeSelector:
    matchLabels: { shard: internal }
  endpointPublishingStrategy:
    type: HostNetwork
    hostNetwork: { httpPort: 8080, httpsPort: 8443, statsPort: 8936 }
---
# By Uplinks: both on ports 80 and 443, each on its own network. They start once the Uplinks dmz and office exist, and
# `default` has an Uplink too, other ports or other nodes.
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata:
  name: dmz
  namespace: openshift-ingress-operator
  annotations: { fairlead.io/uplink: dmz }
spec:
  domain: dmz.example.com
  routeSelector:
    matchLabels: { shard: dmz }
---
apiVersion: operator.openshift.io/v1
kind: IngressController
metadata:
  name: office
  namespace: openshift-ingress-operator
  annotations: { fairlead.io/uplink: office }
spec:
  domain: office.example.com
  namespaceSelector:
    matchLabels: { network: office }
