#!/bin/bash
# What every new image must be able to do, run by cloud-init as user data.
set -eux

systemctl is-active sshd.service || systemctl is-active ssh.socket
test -s /etc/sudoers.d/90-cloud-init-users
sudo true
/opt/stackyard/bin/cfn-signal --help >/dev/null
touch /var/lib/cloud/self-test-passed
