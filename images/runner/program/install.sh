#!/bin/sh
set -eu

mv package/package.json bin dist images examples /usr/local/lib/stackyard
ln -s /usr/local/lib/stackyard/bin/stackyard /usr/local/bin/stackyard
install -m 755 program/podman /usr/local/bin/podman
install -m 644 program/storage.conf /etc/containers/storage.conf
chmod 755 /usr/local/lib/stackyard/bin/*
stackyard --version
(cd /usr/local/lib/stackyard && node -e 'require("dockerode"); require("libsql")')
