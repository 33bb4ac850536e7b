apiVersion: v2
name: registry
description: The in-cluster address of the platform's registry modes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.30.0-0'
annotations:
  # The image when the values name none. npm run release puts the one that it has pushed here.
  fairlead.io/image: fairlead:0.1.0
dependencies:
  - { name: fairlead-library, version: 0.1.0 }
