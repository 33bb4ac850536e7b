name: ipruler-agent
weight: 25
critical: true
stage: General Availability
namespace: d8-system
descriptions:
  en: Routes, rules and VLANs on the nodes, from ipruler's config or its API.
disable:
  confirmation: true
  message: The nodes keep their routes, but nothing repairs or changes them any more.
