#!/bin/sh
# Installs the Node.js that Stackyard's own programs run on, apart from any that a template installs.
set -eu

mkdir -p /opt/stackyard/bin
mv runtime/* /opt/stackyard/bin/node
chmod 755 /opt/stackyard/bin/node
