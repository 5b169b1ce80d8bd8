#!/bin/bash
# Makes a system boot as a Stackyard guest. DEFAULT_USER, if set, replaces the distribution's login name. The other
# variables are the facts about the real image, which src/compute/images/guest-recipes.ts passes from the table of systems.
set -euo pipefail
shopt -s nullglob
# shellcheck source=root/opt/stackyard/first-boot.sh
source guest/root/opt/stackyard/first-boot.sh

# They are on no PATH here. match-system.sh and the installers put them where the real ones would be.
keep_helpers() {
  local name
  cp -R helpers /opt/stackyard/helpers
  for name in cfn-init cfn-signal cfn-get-metadata cfn-hup log-agent; do install guest/helper.sh "/opt/stackyard/bin/$name"; done
}

keep_facts() {
  local name
  for name in DISTRIBUTION HELPER_FOLDERS SHIPS LACKS REFUSED_PACKAGES RENAMED_SERVICES RUNTIMES HAS_EASY_INSTALL \
    HAS_SSM_AGENT GUARDS_SYSTEM_PYTHON; do
    printf '%s=%q\n' "$name" "${!name}"
  done >/etc/stackyard/facts
}

# Scripts take /sbin/mount.efs to mean that its package is installed, so ours is in mount's second place.
install_mount_helpers() {
  local name
  mkdir -p /sbin/fs.d
  for name in mount.nfs mount.nfs4 fs.d/mount.efs; do ln -sf /opt/stackyard/bin/mount-efs "/sbin/$name"; done
}

configure_cloud_init() {
  local folder
  for folder in /usr/lib/python3*/*-packages/cloudinit/sources; do cp guest/DataSourceStackyard.py "$folder"; done
  if [[ -n ${DEFAULT_USER:-} ]]; then
    echo "system_info: {default_user: {name: $DEFAULT_USER}}" >/etc/cloud/cloud.cfg.d/91_default_user.cfg
  fi
  systemctl --quiet enable cloud-config.service cloud-final.service
  # The local stage only sets up disks and networks. Releases that run all stages in one process cannot skip it.
  if [[ ! -e /usr/lib/systemd/system/cloud-init-main.service ]]; then
    systemctl --quiet enable cloud-init.service
    mask cloud-init-local.service
    install -D -m 644 -t /etc/systemd/system/cloud-config.service.d guest/skip-config-stage.conf
  fi
}

mask() {
  local unit
  for unit; do ln -sf /dev/null "/etc/systemd/system/$unit"; done
}

configure_systemd() {
  systemctl --quiet set-default multi-user.target
  # What manages hardware, mounts or the network, and what would start package work in the background.
  mask console-getty.service getty.target systemd-udevd{.service,-control.socket,-kernel.socket} \
    systemd-udev-trigger.service systemd-modules-load.service systemd-remount-fs.service systemd-firstboot.service \
    systemd-journald-audit.socket systemd-binfmt.service proc-sys-fs-binfmt_misc.automount tmp.mount \
    dev-hugepages.mount sys-kernel-{config,debug,tracing}.mount sys-fs-fuse-connections.mount \
    {run,var-lib-nfs}-rpc_pipefs.mount \
    systemd-{networkd,networkd-wait-online,resolved,timesyncd}.service systemd-networkd.socket NetworkManager.service \
    {apt-daily,apt-daily-upgrade,dnf-makecache,e2scrub_all,fstrim}.timer e2scrub_reap.service
  # Some container images mask it, and ssh logins expect it.
  systemctl --quiet unmask systemd-logind.service
  # Each guest makes its own.
  rm -f /etc/ssh/ssh_host_* /var/lib/dbus/machine-id
  : >/etc/machine-id
}

configure_apt() {
  install -m 755 guest/apt-get.sh /usr/local/bin/apt-get
  echo 'DPkg::Post-Invoke { "/opt/stackyard/bin/wrap-pip"; };' >/etc/apt/apt.conf.d/91stackyard-pip
  touch /var/lib/apt/lists-from-image
  echo 'cloud_config_modules: [set_passwords, apt_configure, timezone, runcmd]' >/etc/cloud/cloud.cfg.d/91_apt.cfg
}

list_package_sources() {
  if [[ -x /usr/bin/apt-get ]]; then
    # shellcheck disable=SC2016 # apt expands it.
    apt-get indextargets --no-release-info --format '$(REPO_URI)'
  else
    sed -nE 's,^(baseurl|mirrorlist|metalink) *= *(https?://[^/$]+/).*,\2,p' /etc/yum.repos.d/*.repo
  fi
}

chmod 755 guest/root/{opt/stackyard,usr/local}/bin/*
cp -R guest/root/. /
keep_helpers
keep_facts
install_mount_helpers
link_certificate_bundles
configure_cloud_init
configure_systemd
if [[ -x /usr/bin/apt-get ]]; then configure_apt; fi
list_package_sources | sort -u >/etc/stackyard/package-sources
# On an Ubuntu 24.04 host, AppArmor keeps PAM's helper from reading a file of mode 000, and then sudo and ssh fail.
chmod u+r /etc/shadow
bash guest/match-system.sh
# This layer is made again whenever a helper changes, and apt's cache would be nearly all of it.
rm -f /var/cache/apt/pkgcache.bin
