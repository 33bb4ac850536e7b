#!/bin/busybox sh
# The guest's first process. Its root is the test machine's, read-only, with only the scratch folder writable.
set -e
/bin/busybox --install -s /bin
for module in $(cat /order); do insmod "/modules/$module"; done

nine=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$nine,ro,cache=loose" root /host
mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mount -t devtmpfs dev /host/dev
mount -t tmpfs run /host/run
ln -s /proc/self/fd /host/dev/fd
ln -s /proc/self/fd/0 /host/dev/stdin

# The kernel's command line sets scratch, image, node and agent.
mkdir -p "/host$scratch"
mount -t 9p -o "$nine" scratch "/host$scratch"

# Modules load on demand, from the unpacked kernel package.
printf '#!/bin/sh\nexec /sbin/modprobe -d "%s/root" "$@"\n' "$image" >/host/run/modprobe
chmod +x /host/run/modprobe
echo /run/modprobe >/host/proc/sys/kernel/modprobe

until [ -e /host/dev/vport*p1 ]; do sleep 0.05; done
# switch_root, not chroot: the kernel looks for modprobe in the real root. The port can be opened only once.
exec switch_root /host /bin/sh -c '"$0" "$1" <>"$(echo /dev/vport*p1)" >&0' "$node" "$agent"
