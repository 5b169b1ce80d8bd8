#!/bin/sh
# Turns a distribution's base image into a machine: systemd, cloud-init, sshd and the tools that cloud images have.
set -eu

if command -v apt-get >/dev/null; then
  exec sh system/apt.sh
elif command -v dnf >/dev/null || command -v microdnf >/dev/null; then
  exec sh system/dnf.sh
fi
echo 'The base image has neither apt nor dnf, so systemd and cloud-init cannot be installed in it.' >&2
exit 1
