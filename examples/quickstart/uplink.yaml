# The policy route of a host with two uplinks:
#
#   eth0  192.0.2.10/24     gateway 192.0.2.1, the default route
#   eth1  198.51.100.10/24  gateway 198.51.100.1
#
# Linux routes a reply by its destination alone, so a request that came in on eth1 is answered through eth0,
# where the provider drops it. These two resources make replies leave the way they came.

# A second routing table, whose way out is the second uplink.
apiVersion: network.deckhouse.io/v1alpha1
kind: RoutingTable
metadata:
  name: second-uplink
spec:
  ipRoutingTableID: 100 # Optional: without it, Fairlead picks a free number and keeps it.
  nodeSelector: {} # Every node. `role: edge` would need `--node-label role=edge`.
  routes:
    - destination: 198.51.100.0/24 # Neighbours on eth1 are reached directly.
      dev: eth1
    - destination: 0.0.0.0/0
      gateway: 198.51.100.1
---
# Whatever is sent from eth1's address uses that table.
apiVersion: network.deckhouse.io/v1alpha1
kind: IPRuleSet
metadata:
  name: replies
spec:
  nodeSelector: {}
  rules:
    - priority: 1000 # Lower numbers come first. The main table is at 32766.
      selectors:
        from: [198.51.100.10/32]
      actions:
        lookup:
          routingTableName: second-uplink
