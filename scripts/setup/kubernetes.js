// The programs of a Kubernetes control plane.
import { toolset } from './conda.js';

export const { pathOf: kubernetesProgram, install: installKubernetes } = toolset({
  name: 'kubernetes',
  packages: { 'kube-apiserver': 'kubernetes-server', kubectl: 'kubernetes-client', etcd: 'etcd' },
  installedBy: 'npm test',
  variable: 'KUBEBUILDER_ASSETS',
});
