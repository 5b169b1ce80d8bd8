#!/bin/bash
# Makes a root disk of EC2's usual size from the files of a guest, with our kernel's modules. It needs no privilege.
set -euo pipefail

mkdir root
tar -xpf files/* -C root --numeric-owner --xattrs --xattrs-include=security.capability --exclude='dev/*'
rm -rf files root/.dockerenv root/run/{*,.containerenv} root/etc/{hostname,hosts,resolv.conf}
chmod 755 root
install -D -t /etc/stackyard root/etc/stackyard/package-sources
mkdir -p root/usr/lib/modules
cp -a /lib/modules/. root/usr/lib/modules/

truncate -s 8G disk.raw
echo 'start=2048, type=83, bootable' | sfdisk --quiet disk.raw
# The file is empty, so neither the inode tables nor the journal need zeros, now or when the machine runs.
mke2fs -q -t ext4 -L / -m 0 -d root -E offset=1048576,assume_storage_prezeroed=1 disk.raw $((8 * 1024 - 1))M
rm -rf root
qemu-img convert -f raw -O qcow2 disk.raw /opt/machine/disk.qcow2
: >/opt/machine/boots-our-kernel
