# The first process of the lab: the networks, the registry and the control plane. Then it runs its arguments.
#
#   hub 192.0.2.1 ── eth0 192.0.2.1N  nodeN  eth1 (no address) ── provider 198.18.0.1 ── client 203.0.113.7
#
# The hub is the nodes' default gateway, and has no way to the client.
set -euo pipefail
source "$(dirname "$0")/lab.sh"
kubeconfig=$state/kubeconfig ca=$state/certs/apiserver.crt

networks() {
  ip link set lo up
  ip link add br0 address 02:00:00:00:00:01 up type bridge
  ip address add $hub/24 dev br0
  ip netns add provider
  ip netns add client
  ip netns exec provider sh -ec '
    echo 1 >/proc/sys/net/ipv4/ip_forward
    ip link add br1 address 02:00:00:00:00:02 up type bridge
    ip address add 198.18.0.1/24 dev br1
    ip link add client up type veth peer name eth0 netns client
    ip address add 203.0.113.1/24 dev client
    ip -n client address add 203.0.113.7/24 dev eth0
    ip -n client link set eth0 up
    ip -n client route add default via 203.0.113.1'
  for n in "${nodes[@]}"; do
    ip netns add "node$n"
    ip link add "node$n" master br0 up type veth peer name eth0 netns "node$n"
    ip -n provider link add "node$n" master br1 up type veth peer name eth1 netns "node$n"
    ip route add "10.244.$n.0/24" via "192.0.2.1$n"
  done
  cat >"$state/uplink.json" <<JSON
{"interface": "eth1", "gateways": ["198.18.0.1"],
 "addresses": {"node1": ["198.18.0.11/24"], "node2": ["198.18.0.12/24"], "node3": ["198.18.0.13/24"]}}
JSON
}

serve_registry() {
  export SSL_CERT_FILE=$state/registry.crt
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry -addext "subjectAltName=IP:$hub" \
    -keyout "$state/registry.key" -out "$SSL_CERT_FILE" 2>/dev/null
  cat >"$state/registry.yaml" <<YAML
version: 0.1
storage: {filesystem: {rootdirectory: "$state/registry"}}
http: {addr: "$registry", tls: {certificate: "$SSL_CERT_FILE", key: "$state/registry.key"}}
YAML
  start registry docker-registry serve "$state/registry.yaml"
  await crane catalog "$registry"
  for image in "$LAB"/images/*; do crane push "$image" "$registry/library/${image##*/}" >>"$logs/push.log" 2>&1; done
}

serve_api() {
  local token
  token=$(openssl rand -hex 16)
  openssl ecparam -genkey -name prime256v1 -noout -out "$state/accounts.key"
  echo "$token,admin,admin,system:masters" >"$state/tokens"
  cat >"$kubeconfig" <<YAML
apiVersion: v1
kind: Config
current-context: lab
clusters: [{name: lab, cluster: {server: "https://$hub:6443", certificate-authority: "$ca"}}]
users: [{name: lab, user: {token: "$token"}}]
contexts: [{name: lab, context: {cluster: lab, user: lab}}]
YAML
  start etcd etcd --data-dir "$state/etcd" --unsafe-no-fsync \
    --listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379
  start apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 --cert-dir="$state/certs" \
    --bind-address=$hub --advertise-address=$hub --service-cluster-ip-range=198.51.100.0/24 \
    --authorization-mode=RBAC --token-auth-file="$state/tokens" --enable-aggregator-routing \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
    --service-account-issuer=https://lab.example --service-account-key-file="$state/accounts.key" \
    --service-account-signing-key-file="$state/accounts.key" --kubelet-preferred-address-types=InternalIP
}

kube() { kubectl --kubeconfig="$kubeconfig" --cache-dir="$state/cache" "$@"; }

mount -t tmpfs run /run
mount -t tmpfs state "$state" # Unpacking images and etcd then wait for no disk.
networks
serve_api
serve_registry
await test -s "$ca"
await kube get --raw /readyz
start controller-manager kube-controller-manager --kubeconfig="$kubeconfig" --leader-elect=false --secure-port=0 \
  --root-ca-file="$ca" --service-account-private-key-file="$state/accounts.key" --flex-volume-plugin-dir="$state/flex"
start scheduler kube-scheduler --kubeconfig="$kubeconfig" --leader-elect=false --secure-port=0
for n in "${nodes[@]}"; do
  (
    enter_node_cgroup "node$n"
    exec nsenter --net="/run/netns/node$n" unshare --mount --uts --cgroup bash "$here/node.sh" "$n"
  ) >"$logs/node$n.log" 2>&1 &
done
await kube wait --for=condition=Ready --timeout=5s "${nodes[@]/#/node/node}"
for n in "${nodes[@]}"; do kube patch "node/node$n" -p "{\"spec\": {\"podCIDR\": \"10.244.$n.0/24\"}}" >/dev/null; done
await kube get serviceaccount default
echo "The lab is ready after $SECONDS s. Its logs are in $logs." >&2

E2E_LAB=1 E2E_KUBECONFIG=$kubeconfig E2E_REGISTRY=$registry E2E_UPLINK=$state/uplink.json \
  E2E_UPLINK_CLIENT='nsenter --net=/run/netns/client' "$@"
