#!/bin/sh
set -eu
export DEBIAN_FRONTEND=noninteractive

apt-get -q update
apt-get -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install \
  nftables iproute2 conntrack util-linux mount ca-certificates libstdc++6 libatomic1
apt-get clean
rm -rf /var/lib/apt/lists/*
