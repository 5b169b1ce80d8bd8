#!/bin/bash
# Installs what starts the agent, in a system of ours or of the user's. It is run from its own folder.
set -euo pipefail

chmod 755 root/opt/stackyard/bin/*
cp -R root/. /
# A template may point python3 elsewhere.
python=$(command -v python3 || command -v /usr/libexec/platform-python) || {
  echo "The system has no Python 3, which Stackyard's agent needs." >&2
  exit 1
}
ln -sf "$(realpath "$python")" /opt/stackyard/machine/python
mkdir -p /etc/systemd/system/sysinit.target.wants
ln -sf ../stackyard-agent.service /etc/systemd/system/sysinit.target.wants/

# These tools would tell of QEMU's disks, where scripts look for EC2's.
mkdir -p /usr/local/bin /usr/local/sbin
for name in df findmnt lsblk; do ln -sf /opt/stackyard/bin/with-ec2-names "/usr/local/bin/$name"; done
[[ ! -e /usr/sbin/ebsnvme-id ]] || ln -sf /opt/stackyard/bin/ebsnvme-id /usr/sbin/
[[ ! -e /usr/sbin/nvme ]] || ln -sf /opt/stackyard/bin/nvme /usr/local/sbin/
