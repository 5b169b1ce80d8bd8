#!/bin/sh
# Installs what a system needs for a kernel and disks of its own, and what cloud images have for volumes.
set -eu

if command -v dpkg >/dev/null; then
  # The stand-in keeps apt here.
  PATH=/opt/stackyard/debian:$PATH
  apt-get -q update
  DEBIAN_FRONTEND=noninteractive apt-get -qy --no-install-recommends install \
    udev kmod e2fsprogs xfsprogs fdisk gdisk parted nvme-cli lvm2 mdadm cloud-guest-utils
  rm -f /var/cache/apt/archives/*.deb
  apt-cache gencaches
else
  dnf -y --setopt=install_weak_deps=False --nodocs install \
    systemd-udev kmod e2fsprogs xfsprogs gdisk parted nvme-cli lvm2 mdadm cloud-utils-growpart
  dnf clean packages
fi
