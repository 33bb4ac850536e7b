#!/bin/sh
# Runs inside a Debian root that has Node, Helm and the packages of ./packages. Both ways of building the image use it.
set -eu
node --version
haproxy -v | head -n 1
helm version --short | grep '^v4\.'

echo 'fairlead:x:65532:65532:Fairlead:/var/lib/fairlead:/usr/sbin/nologin' >>/etc/passwd
echo 'fairlead:x:65532:' >>/etc/group
install -d -o 65532 -g 65532 /var/lib/fairlead

# The kernel drops a signal for process 1 while it has no handler, so a pod that is stopped as it starts would stay.
cat >/usr/local/bin/fairlead <<'SCRIPT'
#!/bin/sh
set -- node /usr/local/lib/fairlead/dist/fairlead.js "$@"
[ $$ != 1 ] || set -- tini -- "$@"
exec "$@"
SCRIPT
chmod 755 /usr/local/bin/fairlead

# Where Deckhouse's hooks look for their library.
mkdir /deckhouse
ln -s /usr/local/lib/fairlead/dist/runtime/shell_lib.sh /deckhouse/shell_lib.sh

# Kubernetes adds a capability only to the bounding set of a process that is not root. This copy of setpriv takes it
# from there and makes it ambient, which works with allowPrivilegeEscalation: false as long as it is the first program.
cp /usr/bin/setpriv /usr/local/bin/setpriv-ports
setcap cap_net_bind_service=p /usr/local/bin/setpriv-ports
# The platform starts through this one while its hooks are isolated. Only then does its pod allow these two.
cp /usr/bin/setpriv /usr/local/bin/setpriv-isolate
setcap cap_sys_admin,cap_sys_chroot=p /usr/local/bin/setpriv-isolate

# Simple bridge hands only these to a node.
find /usr/lib/cni -type f ! -name bridge ! -name host-local ! -name portmap ! -name loopback -delete

find / -xdev -type f -perm /6000 -exec chmod ug-s {} +
rm -rf /var/lib/apt/lists/* /var/cache/apt/* /var/log/*
