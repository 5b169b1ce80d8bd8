#!/bin/sh
# Installs the PACKAGES that a cloud image has and its distribution's container image lacks.
set -eu
# shellcheck source=../apt/functions.sh
. apt/functions.sh

if command -v apt-get >/dev/null; then
  refresh_lists
  install_packages "$@"
else
  dnf -y --setopt=install_weak_deps=False --nodocs install "$@"
  dnf clean packages
fi
