#!/bin/sh
# Installs the scripts that start QEMU, and makes the initramfs.
set -eu

install qemu/qemu qemu/appliance /opt/machine/
mkdir -p initramfs/bin initramfs/dev initramfs/modules initramfs/proc initramfs/root initramfs/sys
install qemu/init qemu/find-root initramfs/
cp /bin/busybox initramfs/bin/
ln -s busybox initramfs/bin/sh

# Lists the files of some modules in the order in which they load, and copies them.
add_modules() {
  modprobe --set-version "$(ls /lib/modules)" --show-depends --all "$@" | awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
    while read -r file; do
      cp "$file" initramfs/modules/
      echo "/modules/${file##*/}"
    done
}
add_modules virtio_pci virtio_blk virtio_console ext4 >initramfs/modules/always
add_modules crc32c_generic xfs >initramfs/modules/xfs

(cd initramfs && find . | busybox cpio -o -H newc) >/opt/machine/initramfs
