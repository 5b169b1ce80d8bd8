#!/bin/bash
# Dresses a Debian guest as Amazon Linux. RELEASE is 1, 2, 2023, or `any` for one that accepts what each of them does.
set -euo pipefail

home=/opt/stackyard/stand-in

# Whether this image plays one of the given releases.
plays() {
  [[ $RELEASE == any || " $* " == *" $RELEASE "* ]]
}

install_front_ends() {
  mkdir -p "$home"
  cp -R stand-in/{bin,lib,adapters,extras.txt} "$home"
  chmod -R 755 "$home/bin"
  echo "$RELEASE" >"$home/release"
  bash stand-in/compile-table.sh "$RELEASE" stand-in/tables/*.txt >"$home/table.sh"

  ln -s "$home"/bin/{yum,yum-config-manager,rpm,update-ca-trust} /usr/bin/
  ln -s "$home"/bin/{chkconfig,getenforce,setenforce,update-motd} /usr/sbin/
  replace /usr/sbin/service "$home/bin/service"
  replace /lib/systemd/systemd-sysv-install "$home/bin/systemd-sysv-install"
  ln -s "$home/bin/passwd" /usr/local/bin/
  if plays 2; then ln -s "$home/bin/amazon-linux-extras" /usr/bin/; fi
  if plays 2023; then ln -s "$home/bin/yum" /usr/bin/dnf; fi
  if plays 1 2; then
    ln -s python3 /usr/bin/python
    ln -s /opt/stackyard/bin/python-installer /usr/bin/easy_install
  fi
  ln -s /usr/bin/update-alternatives /usr/sbin/alternatives
  ln -s /usr/sbin/useradd /usr/local/sbin/adduser
}

# Moves one of Debian's files aside, installed yet or not, and puts another in its place if one is given.
replace() {
  local hidden=/opt/stackyard/debian/${1##*/}
  mkdir -p "${hidden%/*}" "${1%/*}"
  dpkg-divert --quiet --local --no-rename --divert "$hidden" --add "$1"
  if [[ -e $1 ]]; then mv "$1" "$hidden"; fi
  if [[ -n ${2:-} ]]; then ln -s "$2" "$1"; fi
}

hide_apt() {
  local program
  for program in apt apt-get apt-cache apt-key apt-mark; do replace "/usr/bin/$program"; done
  mv /usr/local/bin/apt-get "$home/lib/apt-get"
  # Debian's packages start and enable their services. They find programs that do nothing instead.
  mkdir "$home/quiet"
  for program in deb-systemd-helper deb-systemd-invoke invoke-rc.d update-rc.d systemctl ucfr; do
    ln -s /usr/bin/true "$home/quiet/$program"
  done
  install -m 755 "$home/lib/ucf.sh" "$home/quiet/ucf"
  replace /usr/lib/php/php-maintscript-helper "$home/lib/php-maintscript-helper.sh"
  replace /usr/bin/mysql_install_db "$home/bin/mysql_install_db"
  rm -f /usr/lib/python3*/EXTERNALLY-MANAGED /etc/cloud/cloud.cfg.d/91_apt.cfg
}

lay_out_files() {
  cp -R stand-in/root/. /
  ln -sf bash /usr/bin/sh
  mkdir -p /etc/{sysconfig/network-scripts,yum.repos.d,yum/vars,rc.d,update-motd.d} \
    /etc/pki/{tls/{certs,private},ca-trust/source/anchors,rpm-gpg} /var/lib/stackyard/{adapters,repositories}
  ln -s ../init.d /etc/rc.d/init.d
  ln -s ../rc.local /etc/rc.d/rc.local
  ln -s /usr/lib/cloud-init /usr/libexec/
  ln -s bash.bashrc /etc/bashrc
  ln -s /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt
  ln -s /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/cert.pem
  ln -s /etc/ssl/openssl.cnf /etc/pki/tls/
  if plays 1; then chmod 755 /etc/rc.local; fi
  chmod 440 /etc/sudoers.d/10-wheel
  rm -f /etc/update-motd.d/* /etc/motd
}

name_the_system() {
  local version=${RELEASE/any/2}
  [[ $version == 1 ]] && version=2018.03
  rm /etc/os-release
  printf '%s\n' 'NAME="Amazon Linux"' "VERSION=\"$version\"" 'ID="amzn"' 'ID_LIKE="centos rhel fedora"' \
    "VERSION_ID=\"$version\"" "PRETTY_NAME=\"Amazon Linux $version (Stackyard's stand-in)\"" >/etc/os-release
  echo "Amazon Linux release $version (Stackyard's stand-in)" >/etc/system-release
}

add_users() {
  groupadd --system wheel
  groupadd --non-unique --gid 65534 nobody
  sed -i 's,^SHELL=.*,SHELL=/bin/bash,' /etc/default/useradd
  printf 'CREATE_HOME yes\nHOME_MODE 0700\n' >>/etc/login.defs
  cp /etc/skel/.bash_profile /root/
  useradd --comment 'EC2 Default User' --groups adm,wheel,systemd-journal ec2-user
}

add_services() {
  # shellcheck source=lib/packages.sh
  source "$home/lib/packages.sh"
  rm -f /etc/init.d/{hwclock.sh,procps,screen-cleanup,sudo}
  rm -f /etc/systemd/system/{sshd.service,multi-user.target.wants/{ssh,cron}.service}
  adapt rename:ssh:sshd rename:cron:crond mail:sendmail mail:postfix init-script:cfn-hup \
    inert:amazon-ssm-agent inert:chronyd
  systemctl --quiet enable sshd crond
  record_shipped_packages
}

install_front_ends
hide_apt
lay_out_files
name_the_system
add_users
add_services
