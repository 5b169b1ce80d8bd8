# shellcheck shell=bash
add_files
mkdir -p /etc/awslogs/config /var/lib/awslogs
