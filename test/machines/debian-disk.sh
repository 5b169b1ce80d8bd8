#!/bin/bash
# Builds FILE, a qcow2 disk as Debian's cloud images are: GRUB, the cloud kernel and cloud-init, and nothing of ours.
set -euo pipefail
file=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
packages=linux-image-cloud-amd64,grub-pc-bin,systemd-sysv,dbus,udev,cloud-init,cloud-guest-utils,e2fsprogs,fdisk
packages+=,ifupdown,isc-dhcp-client,iproute2,netbase,openssh-server,sudo,curl,ca-certificates,locales

# shellcheck disable=SC2016 # mmdebstrap gives each hook the folder.
mmdebstrap --quiet --variant=apt --include=$packages --dpkgopt=force-unsafe-io \
  --customize-hook='chroot "$1" grub-mkimage -O i386-pc -o /boot/core.img -p "(hd0,msdos1)/boot/grub" biosdisk part_msdos ext2 linux normal' \
  bookworm "$work/root"
cd "$work"
mkdir -p root/boot/grub
printf 'linux /vmlinuz root=LABEL=root ro console=ttyS0 quiet\ninitrd /initrd.img\nboot\n' >root/boot/grub/grub.cfg
echo 'LABEL=root / ext4 defaults 0 1' >root/etc/fstab
echo localhost >root/etc/hostname
rm -f root/etc/resolv.conf root/etc/ssh/ssh_host_*
: >root/etc/machine-id

truncate -s 2G disk
echo 'start=2048, type=83, bootable' | sfdisk --quiet disk
dd if=root/usr/lib/grub/i386-pc/boot.img of=disk bs=440 count=1 conv=notrunc status=none
dd if=root/boot/core.img of=disk seek=1 conv=notrunc status=none
mke2fs -q -t ext4 -L root -d root -E offset=1048576 disk 2047M
qemu-img convert -f raw -O qcow2 disk "$file.part"
mv "$file.part" "$file"
