#!/bin/bash
# Runs in a virtual machine whenever its volumes change, and ends once each has its names. VOLUMES has a line for each,
# the root first: its serial number, the device that it is attached as, and the hypervisor.
set -euo pipefail
shopt -s nullglob

mkdir -p /run/stackyard
echo "$VOLUMES" >/run/stackyard/volumes.new
mv /run/stackyard/volumes{.new,}

# Lists the disks and partitions in `devices`, and fails until the kernel has found them all.
find_devices() {
  local disk serial found=0
  devices=()
  for disk in /sys/block/{vd,nvme}*; do
    [[ $disk == */vd* ]] && serial=$disk/serial || serial=$disk/device/serial
    read -r serial <"$serial" || true
    [[ $disk == */vda || $VOLUMES == *$'\n'"$serial "* ]] || continue
    devices+=("$disk" "$disk/${disk##*/}"*)
    found=$((found + 1))
  done
  ((found == ${#rows[@]}))
}

mapfile -t rows <<<"$VOLUMES"
until find_devices; do
  ((SECONDS < 60)) || { echo "The system's kernel did not find all of its volumes." && exit 1; }
  sleep 0.2
done
# At a boot udev has seen them before it could know their names.
for device in "${devices[@]}"; do echo change >"$device/uevent"; done
((${#rows[@]} == 1)) || udevadm settle --timeout 60
