#!/bin/bash
# Turns a guest that boots in a container into one that boots on a kernel of its own.
set -euo pipefail
shopt -s nullglob
units=/etc/systemd/system

undo_container_settings() {
  rm -f /usr/local/bin/{hostname,hostnamectl,umount} /etc/systemd/journald.conf.d/stackyard.conf \
    $units/{systemd-reboot.service,stackyard-power-cut.service,{service,sigpwr.target}.d/stackyard.conf}
  rm -f $units/*.wants/nvm{f-autoconnect,efc-boot-connections}.service
  systemctl --quiet unmask systemd-udevd{.service,-control.socket,-kernel.socket} systemd-udev-trigger.service \
    systemd-{modules-load,remount-fs,binfmt}.service proc-sys-fs-binfmt_misc.automount dev-hugepages.mount
}

# A machine is saved before cloud-init starts, so the less that waits for cloud-init, the more is done by then.
start_cloud_init_late() {
  local unit
  for unit in /usr/lib/systemd/system/cloud-init{,-local,-network}.service; do
    [[ -e $unit && ! -L $units/${unit##*/} ]] || continue
    sed -E '/^Before=/s/\bsysinit\.target//' "$unit" >"$units/${unit##*/}"
  done
}

# Since 24.3, cloud-init has one process for all its stages, which starts early by itself.
preload_cloud_init() {
  local unit
  systemctl --quiet enable stackyard-preload.service
  [[ ! -e /usr/lib/systemd/system/cloud-init-main.service ]] || return 0
  for unit in 'cloud-init init' 'cloud-config modules --mode=config' 'cloud-final modules --mode=final'; do
    mkdir -p "$units/${unit%% *}.service.d"
    printf '[Service]\nSyslogIdentifier=cloud-init\nExecStart=\nExecStart=/opt/stackyard/machine/python -IS /opt/stackyard/machine/stage.py %s\n' \
      "${unit#* }" >"$units/${unit%% *}.service.d/stackyard-preload.conf"
  done
}

(cd agent && bash install.sh)
chmod 755 guest/root/opt/stackyard/docker/runc
cp -R guest/root/. /
undo_container_settings
start_cloud_init_late
preload_cloud_init
echo 'LABEL=/ / ext4 defaults,noatime,discard 1 1' >/etc/fstab
# These would otherwise be brought up to date at the first boot.
ldconfig
touch /etc/.updated /var/.updated
