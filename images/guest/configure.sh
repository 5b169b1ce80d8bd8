#!/bin/bash
# Makes a system boot as a Stackyard guest. DEFAULT_USER, if set, replaces the distribution's login name.
set -euo pipefail
shopt -s nullglob

install_helpers() {
  local name
  mkdir -p /opt/aws/bin
  cp -R helpers /opt/stackyard/helpers
  for name in cfn-init cfn-signal cfn-get-metadata cfn-hup; do
    install -m 755 guest/helper.sh "/usr/local/bin/$name"
    ln -sf "/usr/local/bin/$name" /opt/aws/bin/
    ln -sf "/usr/local/bin/$name" /usr/bin/
  done
  for name in ubuntu redhat; do install -D -m 755 guest/cfn-hup.init "/usr/local/init/$name/cfn-hup"; done
  /opt/stackyard/bin/wrap-pip
  if [[ -e /usr/bin/ec2-metadata ]]; then ln -s /usr/bin/ec2-metadata /opt/aws/bin/; fi
}

# Scripts take /sbin/mount.efs to mean that its package is installed, so ours is in mount's second place.
install_mount_helpers() {
  local name
  mkdir -p /sbin/fs.d
  for name in mount.nfs mount.nfs4 fs.d/mount.efs; do ln -sf /opt/stackyard/bin/mount-efs "/sbin/$name"; done
}

# Every bundle becomes a link to the system's, so that the boot script has one file to add our certificate to.
link_certificate_bundles() {
  local bundle=/etc/ssl/certs/ca-certificates.crt anchors=/usr/local/share/ca-certificates copy
  if [[ -d /etc/pki/ca-trust/extracted ]]; then
    bundle=/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem anchors=/etc/pki/ca-trust/source/anchors
  fi
  mkdir -p /etc/cfn
  ln -s "$anchors" /etc/stackyard/ca-anchors
  for copy in /etc/stackyard/ca-bundle.pem /etc/cfn/ca-override.pem \
    /usr/lib/python3*/*-packages/{awscli/botocore,botocore,certifi}/cacert.pem; do
    ln -sf "$bundle" "$copy"
  done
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
install_helpers
install_mount_helpers
link_certificate_bundles
configure_cloud_init
configure_systemd
if [[ -x /usr/bin/apt-get ]]; then configure_apt; fi
list_package_sources | sort -u >/etc/stackyard/package-sources
if [[ -d stand-in ]]; then bash stand-in/configure.sh; fi
