#!/bin/sh
# Prints the folder that holds the guest's kernel, modules and initramfs, and fills it on first use. Needs no root.
set -eu
init=$(dirname "$(realpath "$0")")/guest-init.sh
cache=${XDG_CACHE_HOME:-$HOME/.cache}/fairlead
image=$cache/guest-$(cat "$0" "$init" | sha256sum | cut -c1-12)
PATH=$PATH:/usr/sbin:/sbin

# Package lists of its own are current, and take no root to update.
apt() {
  tool=$1
  shift
  "apt-$tool" -o Dir::State::Lists="$PWD/apt/lists" -o Dir::Cache="$PWD/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

build() {
  mkdir -p apt/lists/partial
  apt get update -qq || true # One unreachable repository need not be the one with the kernel.
  kernel=$(apt cache depends linux-image-amd64 | awk '/Depends: linux-image/ { print $2; exit }')
  if [ -z "$kernel" ]; then
    echo "apt knows no linux-image-amd64. The guest needs Debian on x86-64." >&2
    exit 1
  fi
  echo "Downloading $kernel and busybox-static into $image, for the VLAN tests' guest."
  # Unpacked, not installed: this machine's /boot and its own busybox stay as they are.
  apt get download -qq "$kernel" busybox-static
  mkdir -p root/usr/lib root/usr/bin initramfs/bin initramfs/host initramfs/modules
  ln -s usr/lib usr/bin root/
  for package in *.deb; do dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C root; done
  mv root/boot/vmlinuz-* vmlinuz
  version=$(ls root/lib/modules)
  depmod -b root "$version"

  cp root/bin/busybox initramfs/bin/
  install -m 755 "$init" initramfs/init
  modprobe -d "$PWD/root" -S "$version" -a --show-depends virtio_pci virtio_console 9pnet_virtio 9p |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
    cp "$module" initramfs/modules/
    basename "$module"
  done >initramfs/order
  (cd initramfs && find . | bin/busybox cpio -o -H newc) >initrd
  rm -r apt initramfs ./*.deb
}

mkdir -p "$cache"
exec 9>"$cache/lock"
flock 9
if [ ! -d "$image" ]; then
  rm -rf "$cache/partial"
  mkdir "$cache/partial"
  cd "$cache/partial"
  build >&2
  mv "$cache/partial" "$image"
fi
echo "$image"
