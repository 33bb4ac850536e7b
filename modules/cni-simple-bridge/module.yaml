name: cni-simple-bridge
weight: 35
critical: true
stage: General Availability
namespace: d8-cni-simple-bridge
descriptions:
  en: A pod network of one bridge on each node, and plain routes between the nodes.
disable:
  confirmation: true
  message: Pods keep their network, but cannot reach those of a node that is added later.
