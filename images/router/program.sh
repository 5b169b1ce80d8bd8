#!/bin/sh
set -eu

install -m 644 program/router.cjs /opt/stackyard/router.cjs
install -m 644 bind-mount/bind-mount.pl /opt/stackyard/bind-mount.pl
perl -c /opt/stackyard/bind-mount.pl
nft --version
ip -Version
nsenter --version
conntrack --version
/opt/stackyard/bin/node --check /opt/stackyard/router.cjs
