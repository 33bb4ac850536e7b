#!/bin/sh
# Makes the current namespace a host with two uplinks, and makes its two providers and a client.
set -eu

for name in first second client; do ip netns add $name; done
on() {
  name=$1
  shift
  nsenter --net="/run/netns/$name" "$@"
}

# A new namespace may inherit these. Without reverse-path filtering, the request gets in and only the reply is lost.
echo 0 | tee /proc/sys/net/ipv4/conf/all/rp_filter >/proc/sys/net/ipv4/conf/default/rp_filter
on first sh -c 'echo 0 >/proc/sys/net/ipv4/ip_forward'
on second sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'

ip -batch - <<END
link set lo up
link add eth0 up type veth peer name host netns first
link add eth1 up type veth peer name host netns second
address add 192.0.2.10/24 dev eth0
address add 198.51.100.10/24 dev eth1
route add default via 192.0.2.1
END

on first ip -batch - <<END
link set host up
address add 192.0.2.1/24 dev host
END

on second ip -batch - <<END
link set host up
link add clients up type veth peer name eth0 netns client
address add 198.51.100.1/24 dev host
address add 203.0.113.1/24 dev clients
END

on client ip -batch - <<END
link set eth0 up
address add 203.0.113.7/24 dev eth0
route add default via 203.0.113.1
END
