registryEnabled: true # Its enabled script has the last word.

# Where the modes Proxy and Local keep images: in a claim of d8-system, or else on the host of one node.
persistentVolumeClaim: ''
node: '' # By default, the one that has them already, or else the first.
dataDir: /var/lib/fairlead-registry

# Where each node's containerd looks for the settings of registries: its config_path. With none, nodes are not told.
containerdHostsDir: /etc/containerd/certs.d

resources:
  requests: { cpu: 10m, memory: 80Mi }

image: {}
imagePullSecrets: []
logLevel: Info
