name: static-routing-manager
weight: 25
critical: true
stage: General Availability
namespace: d8-static-routing-manager
descriptions:
  en: RoutingTables, IPRuleSets and Uplinks on the cluster's nodes.
disable:
  confirmation: true
  message: The nodes keep their routes, but nothing repairs or changes them any more.
