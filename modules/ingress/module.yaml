name: ingress
weight: 400
stage: General Availability
namespace: openshift-ingress-operator
descriptions:
  en: IngressControllers, and the routers that serve Routes and Ingresses.
disable:
  confirmation: true
  message: The routers go on serving, but nothing renews their certificates or follows their IngressControllers.
