#!/bin/sh
# Runs in a virtual machine's container, and turns the files of a container guest's root into a disk with one partition.
# Usage: unpack-root.sh ARCHIVE DISK BYTES
set -eu
archive=$1 disk=$2 mib=$(($3 / 1048576))
trap 'rm -rf "$disk.files" "$disk.part"' EXIT
rm -rf "$disk.files" "$disk.part"

mkdir -m 755 "$disk.files"
tar -xpf "$archive" -C "$disk.files" --numeric-owner --exclude='dev/*'
# A container may hold more than its root volume could.
needed=$(($(du -sm "$disk.files" | cut -f1) * 5 / 4 + 256))
[ "$mib" -ge "$needed" ] || mib=$needed
truncate -s "${mib}M" "$disk.part"
echo 'start=2048, type=83' | sfdisk --quiet "$disk.part"
mke2fs -q -t ext4 -m 0 -d "$disk.files" -E offset=1048576,assume_storage_prezeroed=1 "$disk.part" $((mib - 1))M
sync "$disk.part"
mv "$disk.part" "$disk"
rm "$archive"
sync "${disk%/*}"
