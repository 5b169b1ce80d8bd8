#!/bin/sh
set -eu

install -m 644 program/router.cjs /opt/stackyard/router.cjs
nft --version
ip -Version
nsenter --version
conntrack --version
/opt/stackyard/bin/node --check /opt/stackyard/router.cjs
