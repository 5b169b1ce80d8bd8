#!/bin/bash
# Runs in a virtual machine at each boot, before cloud-init, to give it what a container's runtime and router would.
# src/machine/machine.ts sets the variables.
set -euo pipefail
# shellcheck source=../../guest/root/opt/stackyard/first-boot.sh
source /opt/stackyard/first-boot.sh

# The prefix is longer than loopback's 127/8 in the same table, so public addresses leave the guest.
route_public_addresses() {
  echo 1 >/proc/sys/net/ipv4/conf/all/route_localnet
  ip route replace "$PUBLIC_RANGE" via "$GATEWAY" table local
}

set_up_network() {
  until [[ -e /sys/class/net/eth0 ]]; do sleep 0.1; done
  ip -batch - <<END
link set eth0 address $MAC up
address replace $ADDRESS broadcast + dev eth0
route replace default via $GATEWAY
END
  route_public_addresses
}

grow_root() {
  (($(</sys/block/vda/size) - $(</sys/block/vda/vda1/size) > 4096)) || return 0
  echo ,+ | sfdisk --quiet --no-reread --no-tell-kernel -N 1 /dev/vda
  resizepart /dev/vda 1 $(($(</sys/block/vda/size) - 2048))
  resize2fs /dev/vda1
}

# The kernel keeps less than 100 MiB of the saved machine's memory for itself, and sized these limits by the rest.
await_memory() {
  local total
  until read -r _ total _ </proc/meminfo && ((total / 1024 > MEMORY_MIB - 100 || SECONDS > 120)); do sleep 0.1; done
  echo $((total / 128)) >/proc/sys/kernel/threads-max
  mount -o remount,size=50% /dev/shm
}

# The journal stays open under its old name.
renew_machine_id() {
  local old new
  old=$(</etc/machine-id) new=$(</proc/sys/kernel/random/uuid)
  echo "${new//-/}" >/etc/machine-id
  [[ -d /var/log/journal/$old ]] || return 0
  mv "/var/log/journal/$old" "/var/log/journal/${new//-/}"
  ln -s "${new//-/}" "/var/log/journal/$old"
}

forget_earlier_instance
trust_certificate
if [[ $BOOTS_OUR_KERNEL ]]; then
  set_up_network
  HOSTNAME=$STACKYARD_HOSTNAME write_network_files
  echo "$(</etc/hostname)" >/proc/sys/kernel/hostname
  forget_last_boot
  # A disk that is full or has been partitioned anew must still boot.
  grow_root || true
  if is_first_boot; then renew_machine_id; fi
  if [[ $IS_RESTORED ]]; then await_memory; fi
else
  # The system sets up its own network, more than once.
  while sleep 5; do route_public_addresses || true; done &>/dev/null &
fi
note_boot
