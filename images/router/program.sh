#!/bin/sh
set -eu

install -m 644 program/router.cjs /opt/stackyard/router.cjs
install -m 644 graft/graft.pl /opt/stackyard/graft.pl
perl -c /opt/stackyard/graft.pl
nft --version
ip -Version
nsenter --version
conntrack --version
/opt/stackyard/bin/node --check /opt/stackyard/router.cjs
