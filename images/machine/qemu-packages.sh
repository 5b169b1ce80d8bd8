#!/bin/sh
# Installs QEMU, the tools that make disks, and the kernel that our images boot.
set -eu
export DEBIAN_FRONTEND=noninteractive

apt-get -q update
apt-get -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install \
  qemu-system-x86 qemu-utils e2fsprogs fdisk busybox-static kmod dnsmasq-base

# Unpacked and not installed, since that would make an initramfs for hardware that we do not have.
apt-get -q download "$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/ *Depends: //p')"
dpkg --extract linux-image-*.deb kernel
mkdir -p /opt/machine
mv kernel/boot/vmlinuz-* /opt/machine/vmlinuz
mv kernel/lib/modules /lib/
depmod "$(ls /lib/modules)"

apt-get clean
rm -rf /var/lib/apt/lists/*
