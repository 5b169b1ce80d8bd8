#!/bin/bash
# Boots the disk under emulation up to the point where it needs an identity, and saves the machine.
set -euo pipefail
cd /opt/machine
work=$OLDPWD

qemu-img create -q -f qcow2 -F qcow2 -b /opt/machine/disk.qcow2 saved.qcow2
: >"$work/console"

# Prints the commands for QEMU's monitor. src/machine/hardware.ts knows the size of the memory too.
save_when_ready() {
  until grep -q 'stackyard: ready to be saved' "$work/console"; do
    if [[ $SECONDS -gt 1200 || -e $work/ended ]]; then echo quit && return; fi
    sleep 0.2
  done
  printf '%s\n' stop 'migrate_set_parameter max-bandwidth 100G' 'migrate "exec:cat >saved.state"' 'info migrate' quit
}

save_when_ready | {
  KERNEL_OPTIONS='rw stackyard.save' ./qemu tcg 512 -drive if=none,id=root,file=saved.qcow2,discard=unmap,cache=unsafe \
    -netdev hubport,id=net,hubid=0 -chardev "socket,id=agent,path=$work/agent,server=on,wait=off" \
    -serial "file:$work/console" -monitor stdio >"$work/monitor" || true
  : >"$work/ended"
}
grep -q 'Migration status: completed' "$work/monitor" && exit
tail -n 30 "$work/console"
echo 'The machine did not boot.'
exit 1
