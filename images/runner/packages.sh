#!/bin/sh
# Installs Podman, mmdebstrap for the images that the runner lacks, and git for `test --from`.
set -eu
export DEBIAN_FRONTEND=noninteractive

apt-get -q update
apt-get -qy --no-install-recommends -o Dpkg::Options::=--force-unsafe-io install \
  podman runc containernetworking-plugins iptables tini mmdebstrap git
apt-get clean
rm -rf /var/lib/apt/lists/*
