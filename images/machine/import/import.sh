#!/bin/bash
# Makes a user's cloud image our disk, with the agent and the reports that a guest of ours has.
set -euo pipefail

qemu-img convert -f qcow2 -O qcow2 disk/* /opt/machine/disk.qcow2
mv agent guest import/task/
mkdir -p /etc/stackyard
/opt/machine/appliance tcg import/task file=/opt/machine/disk.qcow2,format=qcow2,cache=unsafe |
  sort -u >/etc/stackyard/package-sources
