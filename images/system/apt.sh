#!/bin/sh
set -eu
# shellcheck source=../apt/functions.sh
. apt/functions.sh

# Container images throw away apt's caches, which a guest's first install would have to rebuild.
rm -f /etc/apt/apt.conf.d/docker-*
cp system/apt.conf /etc/apt/apt.conf.d/90stackyard
cp system/dpkg.cfg /etc/dpkg/dpkg.cfg.d/stackyard
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

refresh_lists
# Not every release has these two.
optional=$(without_cache apt-cache show awscli amazon-ec2-utils 2>/dev/null | sed -n 's/^Package: //p' | sort -u)

# Each guest makes its own host keys, and the certificates would be gathered twice.
skip_programs ssh-keygen update-ca-certificates
# shellcheck disable=SC2086 # A list of names.
install_packages systemd systemd-sysv dbus cloud-init openssh-server sudo ca-certificates curl wget openssl \
  iproute2 iputils-ping netbase procps psmisc less nano vim-tiny file xz-utils bzip2 tzdata $optional
update-ca-certificates
rm /usr/sbin/policy-rc.d
