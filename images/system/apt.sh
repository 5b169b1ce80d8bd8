#!/bin/sh
set -eu
export DEBIAN_FRONTEND=noninteractive

# Container images throw away apt's caches, which a guest's first install would have to rebuild.
rm -f /etc/apt/apt.conf.d/docker-*
cp system/apt.conf /etc/apt/apt.conf.d/90stackyard
cp system/dpkg.cfg /etc/dpkg/dpkg.cfg.d/stackyard
printf '#!/bin/sh\nexit 101\n' >/usr/sbin/policy-rc.d
chmod 755 /usr/sbin/policy-rc.d

apt-get -q update
apt-get -qy --no-install-recommends install \
  systemd systemd-sysv dbus cloud-init openssh-server sudo ca-certificates curl wget openssl \
  iproute2 iputils-ping netbase procps psmisc less nano vim-tiny file xz-utils bzip2 tzdata
# Not every release has these two.
for package in awscli amazon-ec2-utils; do
  if apt-cache show "$package" 2>/dev/null | grep -q '^Filename:'; then
    apt-get -qy --no-install-recommends install "$package"
  fi
done

rm -f /usr/sbin/policy-rc.d /var/cache/apt/archives/*.deb
apt-cache gencaches
