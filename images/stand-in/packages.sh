#!/bin/bash
# What Amazon Linux has from the start and Debian's cloud image does not. dma plays the part of its mail server.
set -euo pipefail
# shellcheck source=../apt/functions.sh
source apt/functions.sh

refresh_lists
install_packages \
  cron at rsyslog logrotate dma gawk perl python3-pip python3-setuptools python3-venv zip unzip cpio rsync jq bc ed lsof acl \
  net-tools bind9-host bind9-dnsutils iptables gnupg screen time uuid-runtime gettext-base make traceroute
