/**
 * A module that stands in for Flannel. The lab's own network has Flannel's config name and bridge, and this adds the rest
 * of what Flannel leaves on a node. The routes to other nodes and the plugins go with its pod, so nothing works afterwards
 * unless the next plugin brings them.
 */
const SCRIPT = `
  trap 'ip route flush root 10.244.0.0/16 proto boot; rm /opt/cni/bin/*; exit' TERM
  ip link add flannel.1 type bridge
  echo FLANNEL_NETWORK=10.244.0.0/16 >/run/flannel/subnet.env
  iptables -N FLANNEL-FWD
  iptables -A FORWARD -m comment --comment 'flanneld forward' -j FLANNEL-FWD
  sleep infinity & wait`;

const [namespace, labels] = ['d8-cni-flannel', { app: 'flannel' }];
const FOLDERS = { run: '/run/flannel', bin: '/opt/cni/bin' };

const container = {
  name: 'flannel',
  image: '{{ .Values.global.fairlead.image }}',
  command: ['sh', '-ec', SCRIPT],
  securityContext: { runAsUser: 0, capabilities: { add: ['NET_ADMIN'] } },
  volumeMounts: Object.entries(FOLDERS).map(([name, mountPath]) => ({ name, mountPath })),
};
const volumes = Object.entries(FOLDERS).map(([name, path]) => ({
  name,
  hostPath: { path, type: 'DirectoryOrCreate' },
}));

export const FLANNEL = {
  'templates/namespace.yaml': { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
  'templates/flannel.yaml': {
    ...{ apiVersion: 'apps/v1', kind: 'DaemonSet', metadata: { name: 'flannel', namespace } },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { hostNetwork: true, containers: [container], volumes } },
    },
  },
};
