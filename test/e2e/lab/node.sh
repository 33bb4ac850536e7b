# Node N: containerd, kubelet and kube-proxy, in network, mount, UTS and cgroup namespaces of their own.
set -euo pipefail
source "$(dirname "$0")/lab.sh"
n=$1 home=$state/node$1

echo "node$n" >/proc/sys/kernel/hostname
ip link set lo up
ip link set eth0 up
ip link set eth1 up
ip address add "192.0.2.1$n/24" dev eth0
ip route add default via $hub
for other in "${nodes[@]}"; do ((other == n)) || ip route add "10.244.$other.0/24" via "192.0.2.1$other"; done
echo 1 >/proc/sys/net/ipv4/ip_forward

mkdir -p "$home"/{lib,log} "$logs/pods$n"
for folder in etc opt; do
  mkdir "$home/$folder"{,-work}
  mount -t overlay overlay -o "lowerdir=/$folder,upperdir=$home/$folder,workdir=$home/$folder-work" "/$folder"
done
rm -rf /etc/cni /etc/containerd /opt/cni
mkdir -p /etc/cni/net.d /etc/containerd/certs.d/_default /opt/cni/bin
cp /usr/lib/cni/{bridge,host-local,portmap,loopback} /opt/cni/bin
mount -t tmpfs run /run
mount --bind "$home/lib" /var/lib
mount --bind "$home/log" /var/log
mount --mkdir --bind "$logs/pods$n" /var/log/pods
umount -l /sys
mount -t sysfs sys /sys
mount_node_cgroups
# kubelet would set these for the whole machine, so it is shown the values that it wants.
for setting in vm/overcommit_memory=1 vm/panic_on_oom=0 kernel/panic=10 kernel/panic_on_oops=1 \
  kernel/keys/root_maxkeys=1000000 kernel/keys/root_maxbytes=25000000; do
  name=${setting%=*}
  echo "${setting#*=}" >"/run/${name##*/}"
  mount --bind "/run/${name##*/}" "/proc/sys/$name"
done
mount --make-rshared /

# Under Flannel's names, so that the suite can migrate from it.
cat >/etc/cni/net.d/10-flannel.conflist <<JSON
{"cniVersion": "1.0.0", "name": "cbr0", "plugins": [
  {"type": "bridge", "bridge": "cni0", "isDefaultGateway": true, "hairpinMode": true,
   "ipam": {"type": "host-local", "subnet": "10.244.$n.0/24"}},
  {"type": "portmap", "capabilities": {"portMappings": true}}]}
JSON
# The lab's registry stands in for every other.
echo "[host.\"https://$registry\"]" >/etc/containerd/certs.d/_default/hosts.toml
cat >"$home/containerd.toml" <<TOML
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$registry/library/busybox:latest"
restrict_oom_score_adj = true
cni = { bin_dir = "/opt/cni/bin", conf_dir = "/etc/cni/net.d" }
registry = { config_path = "/etc/containerd/certs.d" }
TOML
cat >"$home/kubelet.yaml" <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: cgroupfs
protectKernelDefaults: true
failSwapOn: false
oomScoreAdj: 0
resolvConf: ""
syncFrequency: 10s
volumePluginDir: /var/lib/kubelet/flex
evictionHard: {memory.available: 100Mi}
imageGCHighThresholdPercent: 100
YAML
start "containerd$n" containerd --config "$home/containerd.toml"
start "proxy$n" kube-proxy --kubeconfig="$state/kubeconfig" --cluster-cidr=10.244.0.0/16 \
  --conntrack-max-per-core=0 --oom-score-adj=0
await test -S /run/containerd/containerd.sock
start "kubelet$n" kubelet --config="$home/kubelet.yaml" --kubeconfig="$state/kubeconfig" --node-ip="192.0.2.1$n"
wait
