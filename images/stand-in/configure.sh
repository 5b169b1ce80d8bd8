#!/bin/bash
# Dresses a Debian guest as Amazon Linux. RELEASE is 1, 2, 2023, or `any` for one that accepts what each of them does.
set -euo pipefail

home=/opt/stackyard/stand-in

mkdir -p "$home"
cp -R stand-in/{bin,lib,adapters,extras.txt} "$home"
chmod -R 755 "$home/bin"
echo "$RELEASE" >"$home/release"
apt-cache dumpavail | bash stand-in/compile-table.sh "$RELEASE" stand-in/tables/*.txt >"$home/table.sh"
# shellcheck source=lib/packages.sh
source "$home/lib/packages.sh"

install_front_ends() {
  local name
  ln -s "$home"/bin/{yum,yum-config-manager,rpm,update-ca-trust} /usr/bin/
  ln -s "$home"/bin/{chkconfig,getenforce,setenforce,update-motd} /usr/sbin/
  replace /usr/sbin/service "$home/bin/service"
  replace /lib/systemd/systemd-sysv-install "$home/bin/systemd-sysv-install"
  ln -s "$home"/bin/{passwd,localectl} /usr/local/bin/
  for name in restorecon selinuxenabled semanage sestatus setsebool; do ln -s "$home/bin/selinux" "/usr/sbin/$name"; done
  ln -s "$home/bin/selinux" /usr/local/bin/chcon
  ln -s /usr/bin/true /usr/sbin/yum-complete-transaction
  ln -s /usr/bin/true /usr/bin/needs-restarting
  ln -s vim.tiny /usr/bin/vim
  if plays 1; then
    for name in initctl start stop restart status; do ln -s "$home/bin/initctl" "/usr/sbin/$name"; done
  fi
  if plays 2023; then replace /usr/bin/ec2-metadata "$home/bin/ec2-metadata"; fi
  if plays 2; then ln -s "$home/bin/amazon-linux-extras" /usr/bin/; fi
  if plays 2023; then ln -s "$home/bin/yum" /usr/bin/dnf; fi
  if plays 1 2; then
    ln -s python3 /usr/bin/python
    cp stand-in/SimpleHTTPServer.py /usr/lib/python3/dist-packages/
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
  rm -f /etc/cloud/cloud.cfg.d/91_apt.cfg
  # Templates for an image without pip use ensurepip, which only Debian turns off.
  sed -i '/^ *_ensurepip_is_disabled_in_debian_for_system()$/d' /usr/lib/python3*/ensurepip/__init__.py
}

lay_out_files() {
  cp -R stand-in/root/. /
  ln -sf bash /usr/bin/sh
  mkdir -p /etc/{yum.repos.d,yum/{vars,pluginconf.d},ecs,update-motd.d} \
    /etc/pki/{tls/private,ca-trust/source/anchors,rpm-gpg} /var/lib/stackyard/{adapters,repositories,rpms,swapped}
  install -d -m 1777 /var/cache/yum
  echo /usr/lib64 >/etc/ld.so.conf.d/lib64.conf
  ln -s ../init.d /etc/rc.d/init.d
  ln -s rc.d/rc.local /etc/rc.local
  ln -s ../selinux/config /etc/sysconfig/selinux
  ln -s C.utf8 /usr/lib/locale/en_US.utf8
  sed -i 's/^#PasswordAuthentication yes/&\nPasswordAuthentication no/' /etc/ssh/sshd_config
  ln -s /usr/lib/cloud-init /usr/libexec/
  ln -s /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt
  ln -s /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/cert.pem
  ln -s /etc/ssl/openssl.cnf /etc/pki/tls/
  chmod 755 /etc/pki/tls/certs/make-dummy-cert
  if plays 1; then
    chmod 755 /etc/rc.local
    printf '[epel]\nname=epel\nenabled=0\n' >/etc/yum.repos.d/epel.repo
  fi
  if plays 2023; then mkdir /etc/dnf && cp /etc/yum.conf /etc/dnf/dnf.conf; fi
  chmod 440 /etc/sudoers.d/10-wheel
  rm -f /etc/update-motd.d/* /etc/motd /etc/debian_version
  if plays 1 2; then
    printf '#!/bin/sh\ncat /etc/system-release\n' | install /dev/stdin /etc/update-motd.d/30-banner
    echo '#!/bin/sh' | install /dev/stdin /etc/update-motd.d/70-available-updates
  fi
}

name_the_system() {
  local name='Amazon Linux' version=2 like='centos rhel fedora' cpe=cpe:2.3:o:amazon:amazon_linux:2
  case $RELEASE in
  1) name+=' AMI' version=2018.03 like='rhel fedora' cpe=cpe:/o:amazon:linux:2018.03:ga ;;
  2023) version=2023 like=fedora cpe+=023 ;;
  esac
  rm /etc/os-release
  printf '%s="%s"\n' NAME "$name" VERSION "$version" ID amzn ID_LIKE "$like" VERSION_ID "$version" \
    PRETTY_NAME "$name $version (Stackyard's stand-in)" CPE_NAME "$cpe" >/etc/os-release
  echo "$name release $version (Stackyard's stand-in)" | tee /etc/issue >/etc/system-release
  echo "$cpe" >/etc/system-release-cpe
  if [[ $RELEASE == 2023 ]]; then
    echo 'PLATFORM_ID="platform:al2023"' >>/etc/os-release
    ln -s system-release /etc/amazon-linux-release
  fi
}

add_users() {
  groupadd --system wheel
  groupadd --non-unique --gid 65534 nobody
  sed -i 's,^SHELL=.*,SHELL=/bin/bash,' /etc/default/useradd
  printf 'CREATE_HOME yes\nHOME_MODE 0700\n' >>/etc/login.defs
  cp /etc/skel/.{bash_profile,bashrc} /root/
  useradd --comment 'EC2 Default User' --groups adm,wheel,systemd-journal ec2-user
}

add_services() {
  rm -f /etc/init.d/{hwclock.sh,procps,screen-cleanup,sudo}
  rm -f /etc/systemd/system/{sshd.service,multi-user.target.wants/{ssh,cron}.service}
  adapt rename:ssh:sshd init-script:atd chrony inert:chronyd \
    audit inert:auditd inert:rpcbind
  if plays 1 2; then adapt cron init-script:rsyslog inert:network python:2 python:2.7; fi
  if plays 1; then adapt mail:sendmail ntp inert:ntpd iptables:ip6tables iptables:iptables; fi
  if plays 2; then adapt mail:postfix python:3.7; fi
  if plays 2023; then adapt python:3.9; fi
  if [[ $HELPER_FOLDERS ]]; then adapt helpers; fi
  if [[ $HAS_SSM_AGENT ]]; then adapt ssm-agent; fi
  if [[ " $LACKS " != *' awscli '* ]]; then adapt aws-cli; fi
  if [[ " $SHIPS " == *' amazon-efs-utils '* ]]; then adapt efs; fi
  systemctl --quiet enable sshd ecs-notice
  record_shipped_packages
}

remove_what_it_lacks() {
  local name debian=()
  for name in $LACKS; do
    if read_row "$name"; then debian+=("${DEBIAN[@]::1}"); fi
  done
  if [[ " ${debian[*]} " == *' cron '* ]]; then debian+=(cron-daemon-common); fi
  if ((${#debian[@]} > 0)); then dpkg --purge "${debian[@]}" 2> >(grep -v 'ignoring request' >&2); fi
}

remove_what_it_lacks
install_front_ends
hide_apt
lay_out_files
name_the_system
add_users
add_services
