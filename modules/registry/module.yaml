name: registry
weight: 10
critical: true
stage: General Availability
namespace: d8-system
descriptions:
  en: Serves registry.d8-system.svc:5001 in the registry modes Direct, Proxy and Local.
