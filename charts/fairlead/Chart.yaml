apiVersion: v2
name: fairlead
description: Routing for on-premises Kubernetes, from the wire to the pod
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
dependencies:
  - { name: static-routing-manager, version: 0.1.0, condition: static-routing-manager.enabled }
  - { name: ipruler-agent, version: 0.1.0, condition: ipruler-agent.enabled }
  - { name: ingress, version: 0.1.0, condition: ingress.enabled }
  - { name: platform, version: 0.1.0, condition: global.platform }
