# shellcheck shell=bash
add_files
ln -sf /opt/stackyard/bin/mount-efs /sbin/mount.efs
