#!/bin/sh
set -eu
# shellcheck source=../apt/functions.sh
. apt/functions.sh

refresh_lists
# The certificates would be gathered twice.
skip_programs update-ca-certificates
install_packages -o Dpkg::Options::=--force-unsafe-io \
  nftables iproute2 conntrack util-linux mount ca-certificates libstdc++6 libatomic1
update-ca-certificates
apt-get clean
rm -rf /var/lib/apt/lists/*
