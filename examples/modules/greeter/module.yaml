name: greeter
stage: Preview
namespace: d8-greeter
descriptions:
  en: Greets the cluster's nodes, and whoever a Guest names, in a ConfigMap.
requirements:
  kubernetes: '>= 1.30'
