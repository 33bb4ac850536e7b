# The second network of a host that has two:
#
#   eth0  192.0.2.10/24     gateway 192.0.2.1, the default route
#   eth1  198.51.100.10/24  gateway 198.51.100.1
#
# Linux routes a reply by its destination alone, so a request that came in on eth1 is answered through eth0,
# where the provider drops it. An Uplink makes replies leave the way they came.
apiVersion: fairlead.io/v1alpha1
kind: Uplink
metadata:
  name: second
spec:
  nodeSelector: {} # Every node. `role: edge` would need `--node-label role=edge`.
  interface: eth1 # Add `vlan: { id: 30 }` for a tagged network.
  gateways: [198.51.100.1]
  # The host answers on the addresses that eth1 has. To have Fairlead add them:
  # addresses:
  #   edge-1: [198.51.100.11/24]
