# shellcheck shell=bash
ln -sf /opt/stackyard/bin/aws /usr/bin/aws
echo /usr/bin/aws
