#!/bin/sh
set -eu

command -v dnf >/dev/null || microdnf -y install dnf

# A mirror list leads to hosts that cannot be known in advance. Where a source also names its main server, use that.
for file in /etc/yum.repos.d/*.repo; do
  if grep -q '^# *baseurl=' "$file"; then
    sed -i -e 's/^# *baseurl=/baseurl=/' -e 's/^mirrorlist=/#&/' -e 's/^metalink=/#&/' "$file"
  fi
done

dnf -y --setopt=install_weak_deps=False --nodocs install \
  systemd dbus cloud-init openssh-server openssh-clients sudo ca-certificates wget openssl util-linux shadow-utils \
  iproute iputils procps-ng psmisc hostname findutils which less vim-minimal file tar gzip xz bzip2 unzip chkconfig \
  /usr/sbin/service
# Not every distribution has these.
dnf -y --setopt=install_weak_deps=False --setopt=strict=False --nodocs install awscli-2 awscli2 amazon-ec2-utils || true
dnf clean packages
